import { useApi } from '../../api/queries';
import { useIsDemo } from '../../api/session';
import { Loaded, Notice } from '../../ui/feedback';
import { Page } from '../../ui/layout';
import { ModeSwitch } from '../settings/mode-switch';
import { AgentSummary } from './agent-summary';
import { Charts } from './charts';
import { Headlines } from './headlines';
import { NeedsYou } from './needs-you';
import { ObjectiveNotice } from './objective';
import './overview.css';
import { Setup } from './setup';
import { Sources } from './sources';

export function OverviewPage() {
  const query = useApi('overview');
  return (
    <Page
      title="Overview"
      actions={<ModeSwitch />}
      about={query.data && <Sources sources={query.data.sources} />}
    >
      {useIsDemo() && (
        <Notice tone="info">
          <strong>This is a demo.</strong> vast.ai, the workers and Curio are simulated, and no
          money is spent.
        </Notice>
      )}
      <Loaded query={query}>
        {(overview) => (
          <>
            {overview.budget.breach && (
              <Notice tone="bad">
                <strong>Over budget.</strong> {overview.budget.breach}
              </Notice>
            )}
            <ObjectiveNotice />
            <Setup steps={overview.setup} />
            <Headlines overview={overview} />
            <div className="columns lopsided">
              <div className="stack">
                <Charts overview={overview} />
              </div>
              <div className="stack overview-side">
                <NeedsYou overview={overview} />
                <AgentSummary
                  mode={overview.mode}
                  shown={overview.pending_actions + overview.open_alerts > 1 ? 2 : 5}
                />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
