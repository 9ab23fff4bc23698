import { JobState, type JobRow, type JobsView } from '@drover/api';
import { ListChecks } from 'lucide-react';
import { useMemo } from 'react';
import { useApi } from '../../api/queries';
import { plural } from '../../format/figures';
import { nameOf } from '../../format/words';
import { useChoiceParam, useParam } from '../../ui/address';
import { Empty, Loaded } from '../../ui/feedback';
import { Choice, SearchBox } from '../../ui/fields';
import { Page, Panel } from '../../ui/layout';
import { Table } from '../../ui/table';
import { JOB_STATES, jobColumns } from './columns';

type Shown = JobState | 'all';

export function JobsPage() {
  const [shown, setShown] = useChoiceParam<Shown>('state', JobState.options, 'all');
  const query = useApi('jobs', shown === 'all' ? {} : { state: shown }, { keepPrevious: true });
  return (
    <Page title="Jobs" about="Curio's open calls, and those of the last hour">
      <Loaded query={query}>{(view) => <Jobs {...{ view, shown, setShown }} />}</Loaded>
    </Page>
  );
}

function Jobs(props: { view: JobsView; shown: Shown; setShown: (shown: Shown) => void }) {
  const { view, shown, setShown } = props;
  const [search, setSearch] = useParam('search');
  const instances = useApi('fleet').data?.instances;
  const columns = useMemo(
    () => jobColumns(new Map(instances?.map((row) => [row.uuid, nameOf(row)]))),
    [instances],
  );
  const all = Object.values(view.counts).reduce((total, count) => total + count, 0);
  const left = (shown === 'all' ? all : view.counts[shown]) - view.jobs.length;
  const matches = ({ request_id }: JobRow) => request_id.includes(search.trim());
  const options = [
    { value: 'all' as const, label: 'All', count: all },
    ...JobState.options.map((value) => ({
      value,
      label: JOB_STATES[value].label,
      count: view.counts[value],
    })),
  ];
  return (
    <Panel
      label="Jobs"
      toolbar={
        <>
          <Choice label="State" options={options} value={shown} onChange={setShown} />
          <SearchBox label="Request id" value={search} onChange={setSearch} />
          {left > 0 && <span className="muted small">{plural(left, 'more job')} not listed</span>}
        </>
      }
    >
      <Table
        label="Jobs"
        rows={view.jobs.filter(matches)}
        columns={columns}
        wraps
        keyOf={({ id }) => id}
        empty={all > 0 ? <Empty icon={ListChecks} title="No job matches" /> : <NoJobs />}
      />
    </Panel>
  );
}

function NoJobs() {
  const dispatcher = useApi('dispatcher').data;
  return (
    <Empty icon={ListChecks} title="No jobs">
      {dispatcher?.attached === false ? (
        <>
          Curio has not called yet. Its <code>Cuzk.Address</code> must lead to{' '}
          <code>{dispatcher.proof_listen ?? 'DROVER_PROOF_LISTEN'}</code>.
        </>
      ) : (
        'Each proof that Curio asks for is listed here.'
      )}
    </Empty>
  );
}
