import { useApi } from '../../api/queries';
import { Loaded, Notice } from '../../ui/feedback';
import { Page } from '../../ui/layout';
import { ModeSwitch } from '../settings/mode-switch';
import { AgentSummary } from './agent-summary';
import { Charts } from './charts';
import { Headlines } from './headlines';
import { NeedsYou } from './needs-you';
import './overview.css';
import { Setup } from './setup';
import { Sources } from './sources';

export function OverviewPage() {
  return (
    <Page title="Overview" actions={<ModeSwitch />}>
      <Loaded query={useApi('overview')}>
        {(overview) => (
          <>
            {overview.budget.breach && (
              <Notice tone="bad">
                <strong>Over budget.</strong> {overview.budget.breach}
              </Notice>
            )}
            <Setup steps={overview.setup} />
            <Headlines overview={overview} />
            <div className="columns lopsided">
              <div className="stack">
                <Charts overview={overview} />
              </div>
              <div className="stack overview-desk">
                <NeedsYou stillBilling={overview.states.killed} />
                <AgentSummary mode={overview.mode} />
              </div>
            </div>
            <Sources sources={overview.sources} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
