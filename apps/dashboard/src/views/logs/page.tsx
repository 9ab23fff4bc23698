import { Page } from '../../ui/layout';
import { LogViewer } from './viewer';

export function LogPage() {
  return (
    <Page title="Drover's log">
      <LogViewer tall />
    </Page>
  );
}
