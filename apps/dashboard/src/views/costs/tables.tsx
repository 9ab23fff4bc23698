import type { Costs } from '@drover/api';
import { Download } from 'lucide-react';
import { Link } from 'wouter';
import { useCommand } from '../../api/queries';
import { dph, perProof, usd, whole } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { nameOf } from '../../format/words';
import { useChoiceParam } from '../../ui/address';
import { Button } from '../../ui/button';
import { download } from '../../ui/download';
import { Choice } from '../../ui/fields';
import { Meter } from '../../ui/indicators';
import { Panel } from '../../ui/layout';
import { figureColumn, Lines, Table, type Column } from '../../ui/table';
import type { Period } from './period';

type Row<Key extends 'by_instance' | 'by_machine' | 'by_kind'> = Costs[Key][number];
type Spending = Pick<Row<'by_machine'>, 'usd' | 'proofs' | 'usd_per_proof'>;

const GROUPINGS = [
  { value: 'instance', label: 'By instance' },
  { value: 'machine', label: 'By machine' },
  { value: 'kind', label: 'By kind' },
  { value: 'day', label: 'By day' },
  { value: 'month', label: 'By month' },
] as const;

const SPENDING: Column<Spending>[] = [
  figureColumn('Proofs', (row) => row.proofs, whole, 'tablet'),
  figureColumn('Per proof', (row) => row.usd_per_proof, perProof),
  figureColumn('Estimate', (row) => row.usd, usd),
];

const BILLED = figureColumn<{ billed_usd: number | null }>('Billed', (row) => row.billed_usd, usd);

const KINDS = { porep: 'PoRep', snap: 'Snap', market: 'Proof market', unknown: 'Not recorded' };

const BY_KIND: Column<Row<'by_kind'>>[] = [
  { title: 'Kind of proof', cell: (row) => KINDS[row.kind] },
  ...SPENDING,
];

const BY_INSTANCE: Column<Row<'by_instance'>>[] = [
  {
    title: 'Instance',
    sortBy: nameOf,
    cell: (row) => (
      <Lines below={row.gpu_name}>
        <Link href={`/instances/${row.uuid}`}>{nameOf(row)}</Link>
      </Lines>
    ),
  },
  {
    title: 'Rented',
    from: 'tablet',
    sortBy: (row) => row.from,
    cell: ({ from, to }) => (
      <Lines below={to ? `until ${dateAndTime(to)}` : 'until now'}>{dateAndTime(from)}</Lines>
    ),
  },
  figureColumn('Price', (row) => row.dph, dph, 'tablet'),
  figureColumn('Idle', (row) => row.by_state.idle, usd, 'desktop'),
  figureColumn('Failed', (row) => row.by_state.failed, usd, 'desktop'),
  ...SPENDING,
  { ...BILLED, from: 'tablet' },
];

const BY_MACHINE: Column<Row<'by_machine'>>[] = [
  {
    title: 'Machine',
    sortBy: (row) => row.machine_id,
    cell: (row) => <Lines below={row.gpu_name}>Machine {row.machine_id ?? 'unknown'}</Lines>,
  },
  figureColumn('Rentals', (row) => row.instances, whole, 'tablet'),
  ...SPENDING,
  { ...BILLED, from: 'tablet' },
];

type Dated = { date: string; usd: number; billed_usd: number | null };

function byDate(title: string, rows: Dated[]): Column<Dated>[] {
  const dearest = Math.max(...rows.map((row) => row.usd));
  return [
    { title, width: 120, sortBy: (row) => row.date, cell: (row) => row.date },
    {
      title: 'Against the dearest',
      cell: (row) => <Meter label={row.date} value={row.usd} max={dearest} tone="info" />,
    },
    figureColumn('Estimate', (row) => row.usd, usd),
    BILLED,
  ];
}

export function CostTables({ costs, period }: { costs: Costs; period: Period }) {
  const [by, setBy] = useChoiceParam('by', GROUPINGS, 'instance');
  const csv = useCommand(
    async (client) =>
      download(`drover-costs-by-${by}.csv`, await client.costsCsv({ by, ...period })),
    'Downloaded.',
  );
  const toolbar = (
    <>
      <Choice label="Group" options={GROUPINGS} value={by} onChange={setBy} />
      <div className="push">
        <Button icon={Download} {...csv}>
          CSV
        </Button>
      </div>
    </>
  );
  const dateTitle = by === 'month' ? 'Month (UTC)' : 'Day (UTC)';
  const dated =
    by === 'month'
      ? costs.by_month.map((row) => ({ ...row, date: row.month }))
      : costs.by_day.map((row) => ({ ...row, date: row.day }));
  const isByDate = by === 'day' || by === 'month';
  const shared = {
    label: `Costs by ${by}`,
    initialSort: { title: isByDate ? dateTitle : 'Estimate', descending: true },
  };
  return (
    <Panel label="Costs" toolbar={toolbar}>
      {by === 'instance' && (
        <Table
          {...shared}
          rows={costs.by_instance}
          columns={BY_INSTANCE}
          keyOf={(row) => row.uuid}
        />
      )}
      {by === 'machine' && (
        <Table
          {...shared}
          rows={costs.by_machine}
          columns={BY_MACHINE}
          keyOf={(row) => String(row.machine_id)}
        />
      )}
      {by === 'kind' && (
        <Table {...shared} rows={costs.by_kind} columns={BY_KIND} keyOf={(row) => row.kind} />
      )}
      {isByDate && (
        <Table
          key={by}
          {...shared}
          rows={dated}
          columns={byDate(dateTitle, dated)}
          keyOf={(row) => row.date}
        />
      )}
    </Panel>
  );
}
