import type { FleetRow, FleetView } from '@drover/api';
import { SearchX, Server } from 'lucide-react';
import { useMemo } from 'react';
import { Link } from 'wouter';
import { useRole } from '../../api/session';
import { whole } from '../../format/figures';
import { instant } from '../../format/times';
import { nameOf } from '../../format/words';
import { useChoiceParam, useParam } from '../../ui/address';
import { Empty } from '../../ui/feedback';
import { Choice, SearchBox } from '../../ui/fields';
import { Panel } from '../../ui/layout';
import { useSelection } from '../../ui/selection';
import { sortedBy } from '../../ui/sort';
import { Table } from '../../ui/table';
import { fleetColumns } from './columns';
import { CommandButtons } from './commands';
import { GROUPS, searched, type Group } from './filter';
import { isLive, isStillBilling } from './states';
import { laneColumns } from './timeline';

const keyOf = (row: FleetRow) => row.uuid;

/** Rows keep their place while they boot, so that nothing moves under the pointer. */
const prominence = (row: FleetRow) => (isStillBilling(row) ? 0 : isLive(row) ? 1 : 2);

export function Instances(props: { view: FleetView; isPast: boolean; asLanes: boolean }) {
  const { view, isPast, asLanes } = props;
  const [search, setSearch] = useParam('search');
  const [group, setGroup] = useChoiceParam('show', Object.keys(GROUPS) as Group[], 'all');
  const found = useMemo(() => searched(view.instances, search), [view, search]);
  const rows = useMemo(
    () => sortedBy(found.filter(GROUPS[group].includes), prominence),
    [found, group],
  );
  const pastTime = isPast ? instant(view.at) : null;
  const details = useMemo(() => fleetColumns(pastTime), [pastTime]);
  const selection = useSelection(rows, keyOf, isLive);
  const mayAct = useRole('operator') && !isPast && !asLanes;
  const hidden = view.instances.filter(selection.has).length - selection.chosen.length;

  const offersOutbid = group === 'outbid' || view.instances.some(({ outbid }) => outbid);
  const groups = Object.entries(GROUPS).filter(([name]) => offersOutbid || name !== 'outbid');

  const toolbar = (
    <>
      <SearchBox label="Search instances" value={search} onChange={setSearch} />
      <Choice
        label="Show"
        value={group}
        onChange={setGroup}
        options={groups.map(([value, { label, includes }]) => ({
          value: value as Group,
          label,
          count: found.filter(includes).length,
        }))}
      />
      {mayAct && selection.chosen.length + hidden > 0 && (
        <div className="row push" role="group" aria-label="Selected instances">
          <span className="muted">
            {whole(selection.chosen.length)} selected
            {hidden > 0 && `, not counting ${whole(hidden)} that the filter hides`}
          </span>
          <CommandButtons rows={selection.chosen} onDone={() => selection.choose([])} />
        </div>
      )}
    </>
  );

  return (
    <Panel label="Instances" toolbar={toolbar}>
      <Table
        label="Instances"
        rows={rows}
        columns={asLanes ? laneColumns(view) : details}
        keyOf={keyOf}
        toneOf={(row) => (isStillBilling(row) ? 'bad' : undefined)}
        selection={mayAct ? { ...selection, nameOf } : undefined}
        empty={<Nothing isFiltered={view.instances.length > 0} isPast={isPast} />}
      />
    </Panel>
  );
}

function Nothing({ isFiltered, isPast }: { isFiltered: boolean; isPast: boolean }) {
  if (isFiltered) {
    return (
      <Empty icon={SearchX} title="No instance matches">
        Those that ended over a day earlier are in the <Link href="/fleet/history">history</Link>.
      </Empty>
    );
  }
  if (isPast) return <Empty icon={Server} title="There were no instances then" />;
  return (
    <Empty icon={Server} title="No instances">
      The agent rents them when there is demand and a <Link href="/settings">budget</Link>. You can
      also <Link href="/offers">launch an offer</Link> yourself.
    </Empty>
  );
}
