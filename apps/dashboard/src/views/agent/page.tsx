import { Route, Switch } from 'wouter';
import { useApi } from '../../api/queries';
import { Count } from '../../ui/indicators';
import { Page, Tabs } from '../../ui/layout';
import { Notes } from '../machines/notes';
import { MachinePerformance } from '../machines/performance';
import { ModeSwitch } from '../settings/mode-switch';
import { Actions, Approvals } from './actions';
import './agent.css';
import { Alerts } from './alerts';
import { Instructions } from './instructions';
import { OneRun, Runs } from './runs';
import { Thread } from './thread';
import { Tokens } from './tokens';

export function AgentPage() {
  const { pending_actions = 0, open_alerts = 0, budget } = useApi('overview').data ?? {};
  return (
    <Page title="Agent" actions={<ModeSwitch />}>
      <Tabs
        label="Agent"
        tabs={[
          { href: '/agent', label: 'Thread' },
          { href: '/agent/runs', label: 'Runs' },
          {
            href: '/agent/actions',
            label: 'Actions',
            badge: <Count count={pending_actions} of="to approve" />,
          },
          {
            href: '/agent/alerts',
            label: 'Alerts',
            badge: <Count count={open_alerts} of="open" />,
          },
          { href: '/agent/notes', label: 'Notes' },
          { href: '/agent/machines', label: 'Machines' },
        ]}
      />
      <Switch>
        <Route path="/agent/runs" component={Runs} />
        <Route path="/agent/runs/:id">{({ id }) => <OneRun id={id} />}</Route>
        <Route path="/agent/actions">
          <Approvals />
          <Actions />
        </Route>
        <Route path="/agent/alerts" component={Alerts} />
        <Route path="/agent/notes" component={Notes} />
        <Route path="/agent/machines" component={MachinePerformance} />
        <Route>
          <div className="columns lopsided agent-panels">
            <Thread />
            <div className="stack">
              <Approvals shown={3} />
              {budget && <Tokens {...budget} />}
              <Instructions />
            </div>
          </div>
        </Route>
      </Switch>
    </Page>
  );
}
