import { Compass } from 'lucide-react';
import { memo, useEffect, useRef } from 'react';
import { Link, Route, Router, Switch, useLocation } from 'wouter';
import { stayLive } from '../api/live';
import { session } from '../api/session';
import { useAddress } from '../ui/address';
import { DialogOutlet } from '../ui/dialog';
import { UnsavedEdits } from '../ui/edits';
import { AllOutOfDate, Empty } from '../ui/feedback';
import { useStore } from '../ui/store';
import { Toasts } from '../ui/toasts';
import { AgentPage } from '../views/agent/page';
import { CostsPage } from '../views/costs/page';
import { FleetPage } from '../views/fleet/page';
import { InstancePage } from '../views/instance/page';
import { JobsPage } from '../views/jobs/page';
import { LogPage } from '../views/logs/page';
import { OffersPage } from '../views/offers/page';
import { OverviewPage } from '../views/overview/page';
import { SettingsPage } from '../views/settings/page';
import { Banners, useOutage } from './banners';
import { ErrorBoundary } from './error-boundary';
import './shell.css';
import { Sidebar } from './sidebar';
import { SignIn } from './sign-in';

export function App() {
  const current = useStore(session);
  if (current.status === 'checking') {
    return <div className="loading" role="progressbar" aria-label="Signing in" />;
  }
  if (current.status === 'out') return <SignIn problem={current.problem} />;
  return (
    <Router hook={useAddress}>
      <Console />
    </Router>
  );
}

function Console() {
  useEffect(stayLive, []);

  const outage = useOutage();
  const [location] = useLocation();
  const section = location.split('/')[1];
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // As after a page load: the keyboard and the eye both start at the top of the new view.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [section]);

  return (
    <div className="shell">
      <Sidebar />
      <main ref={main} tabIndex={-1} className="stack">
        <Banners outage={outage} />
        <UnsavedEdits />
        <ErrorBoundary key={section}>
          <AllOutOfDate value={outage !== undefined}>
            <Views />
          </AllOutOfDate>
        </ErrorBoundary>
      </main>
      <DialogOutlet />
      <Toasts />
    </div>
  );
}

/** Each answer of the overview draws the console again, and the views need not follow. */
const Views = memo(function Views() {
  return (
    <Switch>
      <Route path="/" component={OverviewPage} />
      <Route path="/fleet/:tab?">{({ tab }) => <FleetPage tab={tab} />}</Route>
      <Route path="/instances/:uuid">{({ uuid }) => <InstancePage key={uuid} uuid={uuid} />}</Route>
      <Route path="/jobs" component={JobsPage} />
      <Route path="/offers/:tab?">{({ tab }) => <OffersPage tab={tab} />}</Route>
      <Route path="/agent/*?" component={AgentPage} />
      <Route path="/costs" component={CostsPage} />
      <Route path="/settings/:tab?">{({ tab }) => <SettingsPage tab={tab} />}</Route>
      <Route path="/log" component={LogPage} />
      <Route>
        <Empty icon={Compass} title="There is no such page">
          <Link href="/">Go to the overview</Link>
        </Empty>
      </Route>
    </Switch>
  );
});
