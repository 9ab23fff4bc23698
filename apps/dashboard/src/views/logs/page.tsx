import { useApi } from '../../api/queries';
import { Loaded } from '../../ui/feedback';
import { Page } from '../../ui/layout';
import { LINES_FETCHED } from './lines';
import { LogViewer } from './viewer';

export function LogPage() {
  return (
    <Page title="Drover's log">
      <Loaded query={useApi('managerLogs', { tail: LINES_FETCHED })}>
        {(lines) => <LogViewer lines={lines} fileName="drover.log" tall />}
      </Loaded>
    </Page>
  );
}
