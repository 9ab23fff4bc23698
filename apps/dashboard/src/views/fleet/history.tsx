import type { FleetRow } from '@drover/api';
import { KillCause } from '@drover/fleet';
import { SearchX } from 'lucide-react';
import { useApi } from '../../api/queries';
import { plural, UNKNOWN, usd, whole } from '../../format/figures';
import { instant, localInput } from '../../format/times';
import { KILL_CAUSES } from '../../format/words';
import { useChoiceParam, useParam } from '../../ui/address';
import { Empty, Loaded } from '../../ui/feedback';
import { SearchBox } from '../../ui/fields';
import { Panel } from '../../ui/layout';
import { figureColumn, Lines, Table, type Column } from '../../ui/table';
import { useRested } from '../../ui/use-rested';
import { INSTANCE } from './columns';

const CAUSES = ['any', ...KillCause.options] as const;

const causeOf = ({ kill_cause }: FleetRow) => (kill_cause ? KILL_CAUSES[kill_cause] : UNKNOWN);

const COLUMNS: Column<FleetRow>[] = [
  INSTANCE,
  {
    title: 'Cause',
    sortBy: causeOf,
    cell: (row) => <Lines below={row.kill_reason}>{causeOf(row)}</Lines>,
  },
  {
    title: 'Killed',
    width: 150,
    from: 'tablet',
    sortBy: (row) => row.killed_at,
    // With its year, which other times do without.
    cell: ({ killed_at }) =>
      killed_at && localInput(instant(killed_at)).slice(0, 16).replace('T', ' '),
  },
  figureColumn('Proofs', (row) => row.proofs_done, whole, 'laptop'),
  figureColumn('Estimate', (row) => row.spent_usd, usd, 'tablet'),
];

/** Every instance that was ever killed. The server searches, since there may be very many. */
export function KilledInstances() {
  const [search, setSearch] = useParam('search');
  const [cause, setCause] = useChoiceParam('cause', CAUSES, 'any');
  const wanted = { search: useRested(search), cause: cause === 'any' ? undefined : cause };
  const query = useApi('killed', wanted, { keepPrevious: true });
  const { instances = [], total = 0 } = query.data ?? {};
  const isSearching = query.isPlaceholderData || wanted.search !== search;
  const count =
    total > instances.length
      ? `The latest ${whole(instances.length)} of ${whole(total)}. Search to find the others.`
      : plural(total, 'killed instance');

  const toolbar = (
    <>
      <SearchBox label="Search killed instances" value={search} onChange={setSearch} />
      <select
        aria-label="Cause"
        value={cause}
        onChange={({ target }) => setCause(target.value as typeof cause)}
      >
        {CAUSES.map((value) => (
          <option key={value} value={value}>
            {value === 'any' ? 'Any cause' : KILL_CAUSES[value]}
          </option>
        ))}
      </select>
      {query.data && <span className="muted small">{isSearching ? 'Searching…' : count}</span>}
    </>
  );
  return (
    <Panel label="History" toolbar={toolbar}>
      <Loaded query={query}>
        {() => (
          <Table
            label="Killed instances"
            rows={instances}
            columns={COLUMNS}
            keyOf={({ uuid }) => uuid}
            empty={!isSearching && <Empty icon={SearchX} title="No killed instance was found" />}
          />
        )}
      </Loaded>
    </Panel>
  );
}
