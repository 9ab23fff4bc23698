import { marketInWords, roundedCosts, type Client, type Costs } from '@drover/api';
import { usd } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { perProof, costBreakdown, shortUuid } from '../../terminal/format';
import { escapeLines } from '../../terminal/escape';
import type { Line } from '../../terminal/output';
import { truncated, pairs, table, type Column } from '../../terminal/table';
import { pastTime } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

type Spending = Pick<Costs['by_machine'][number], 'usd' | 'proofs' | 'usd_per_proof'>;

const SPENT: Column<{ usd: number }> = {
  title: 'estimate',
  cell: (row) => usd(row.usd),
  right: true,
};
const BILLED: Column<{ billed_usd: number | null }> = {
  title: 'billed',
  cell: ({ billed_usd }) => (billed_usd === null ? null : usd(billed_usd)),
  right: true,
};
const SPENDING: Column<Spending>[] = [
  SPENT,
  { title: 'proofs', cell: ({ proofs }) => proofs, right: true },
  { title: 'a proof', cell: ({ usd_per_proof }) => perProof(usd_per_proof), right: true },
];
const HARDWARE: Column<{ machine_id: number | null; gpu_name: string | null }>[] = [
  { title: 'machine', cell: ({ machine_id }) => machine_id },
  { title: 'gpu', cell: ({ gpu_name }) => truncated(gpu_name) },
];

const TABLES = {
  day: ({ by_day }: Costs) =>
    table(by_day, [{ title: 'day (utc)', cell: ({ day }) => day }, SPENT, BILLED]),
  month: ({ by_month }: Costs) =>
    table(by_month, [{ title: 'month (utc)', cell: ({ month }) => month }, SPENT, BILLED]),
  instance: ({ by_instance }: Costs) =>
    table(by_instance, [
      { title: 'uuid', cell: ({ uuid }) => shortUuid(uuid) },
      { title: 'rental', cell: ({ vast_id }) => vast_id },
      { title: 'label', cell: ({ label }) => truncated(label) },
      ...HARDWARE,
      ...SPENDING,
      BILLED,
    ]),
  machine: ({ by_machine }: Costs) =>
    table(by_machine, [
      ...HARDWARE,
      { title: 'rentals', cell: ({ instances }) => instances, right: true },
      ...SPENDING,
      BILLED,
    ]),
  kind: ({ by_kind }: Costs) =>
    table(by_kind, [{ title: 'kind', cell: ({ kind }) => kind }, ...SPENDING]),
  state: ({ by_state }: Costs) =>
    table(
      Object.entries(by_state).map(([state, usd]) => ({ state, usd })),
      [{ title: 'state', cell: ({ state }) => state }, SPENT],
    ),
};

interface Options {
  by: keyof typeof TABLES;
  from?: string;
  to?: string;
  month?: string;
  since?: string;
  csv?: boolean;
}

export const costsCommand = (): Command =>
  command(
    'costs',
    'Show what was spent, and on what',
    'costs --by machine --from 7d',
    'costs --by instance --month 2030-01 --csv',
  )
    .addOption(new Option('--by <what>', 'which table').choices(Object.keys(TABLES)).default('day'))
    .option('--from <time>', 'only what fell after this time, or this recently', pastTime)
    .option('--to <time>', 'only what fell before this time', pastTime)
    .option('--month <month>', 'only a calendar month in UTC, such as 2030-01')
    .option('--since <time>', 'the same as --from', pastTime)
    .addOption(new Option('--csv', 'print the table as CSV').conflicts('json'))
    .action(withApi(costs));

async function costs(api: Client, { by, csv, from, to, month, since }: Options): Promise<Result> {
  const period = { from, to, month, since };
  if (csv)
    return { json: null, text: escapeLines((await api.costsCsv({ by, ...period })).trimEnd()) };
  const exact = await api.costs(period);
  const spent = roundedCosts(exact);
  const isEmpty = spent.by_instance.length === 0;
  return {
    json: exact,
    text: isEmpty ? ['Nothing was spent.'] : [...totals(spent), '', ...TABLES[by](spent)],
  };
}

function totals(spent: Costs): Line[] {
  const { total_usd, unknown_usd, proofs, usd_per_proof, by_state, by_item } = spent;
  const each = perProof(usd_per_proof);
  return pairs([
    ['Estimate', `${usd(total_usd)}${each ? ` for ${proofs} proofs, ${each} each` : ''}`],
    ['Billed', billedInWords(spent)],
    [
      'Unknown',
      unknown_usd > 0
        ? `up to ${usd(unknown_usd)} more, for unobserved ends and downloads cut short`
        : null,
    ],
    ['By state', costBreakdown(by_state) || null],
    ['By item', costBreakdown(by_item) || null],
    [
      'A proof',
      spent.by_kind
        .flatMap(({ kind, usd_per_proof }) =>
          kind === 'unknown' ? [] : `${kind} ${usd(usd_per_proof ?? 0, 4)}`,
        )
        .join(', ') || null,
    ],
    ['Market', spent.market && marketInWords(spent.market)],
  ]);
}

function billedInWords({ billed_usd, unbilled_usd }: Costs): string {
  if (billed_usd === null)
    return 'unknown: no charge has been read. `drover doctor` checks the key.';
  const missing =
    unbilled_usd >= 0.005 ? `, with no charge yet for ${usd(unbilled_usd)} of the estimate` : '';
  return `${usd(billed_usd)} by vast.ai so far${missing}`;
}
