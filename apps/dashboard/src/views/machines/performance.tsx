import type { MachineView } from '@drover/api';
import { Cpu } from 'lucide-react';
import { useApi } from '../../api/queries';
import { rate, whole } from '../../format/figures';
import { duration } from '../../format/times';
import { gpus } from '../../format/words';
import { Empty, Loaded } from '../../ui/feedback';
import { Card } from '../../ui/layout';
import { figureColumn, Lines, Table, type Column } from '../../ui/table';
import { MachineButtons } from './dialogs';
import { BanBadge, MachineStatus } from './status';

/** One machine is offered with several GPU counts, and has a row for each. */
type Row = MachineView & { result: MachineView['results'][number] };

const COLUMNS: Column<Row>[] = [
  {
    title: 'Machine',
    sortBy: (row) => row.machine_id,
    cell: (row) => (
      <Lines
        below={
          <>
            <span className="narrow-only">
              <BanBadge banned={row.ban !== null} skipped={row.cooling_until !== null} />
            </span>{' '}
            {gpus(row.result)}
          </>
        }
      >
        <span className="prose">Machine {row.machine_id}</span>
      </Lines>
    ),
  },
  { ...figureColumn('Benchmark', (row) => row.result.rate, rate), width: 104 },
  figureColumn('Best', (row) => row.result.best_rate, rate, 'desktop'),
  figureColumn('At work', (row) => row.result.real_rate, rate, 'tablet'),
  figureColumn('Boot', (row) => row.result.boot_s, duration, 'tablet'),
  figureColumn('Failures', (row) => row.failures, whole, 'tablet'),
  {
    title: 'Notes',
    width: '34%',
    from: 'tablet',
    cell: (row) => <MachineStatus {...row} ban={row.ban?.reason} />,
  },
  {
    title: 'Actions',
    kind: 'actions',
    width: 'calc(2 * var(--control-small) + var(--gap) + 4px)',
    cell: (row) => <MachineButtons machineId={row.machine_id} banned={row.ban !== null} />,
  },
];

export function MachinePerformance() {
  return (
    <Card title="Machine performance" unit="rates in proofs/h" flush>
      <Loaded query={useApi('machines')}>
        {({ machines }) => (
          <Table
            label="Machines"
            rows={machines.flatMap((machine) =>
              machine.results.map((result) => ({ ...machine, result })),
            )}
            columns={COLUMNS}
            keyOf={(row) => `${row.machine_id} ${gpus(row.result)}`}
            wraps
            initialSort={{ title: 'Benchmark', descending: true }}
            empty={
              <Empty icon={Cpu} title="Nothing is measured yet">
                Each benchmark and boot is remembered here, and sharpens the ranking of offers.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
