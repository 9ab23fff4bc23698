import { roundedCosts, type Costs, type RequestOf } from '@drover/api';

type Cell = string | number | null;

const DIGITS = 6;

export function costsCsv(exact: Costs, by: RequestOf<'costs'>['by']): string {
  const costs = roundedCosts(exact, DIGITS);
  switch (by) {
    case 'instance':
      return csv(
        costs.by_instance.map(({ by_state, ...row }) => ({ ...row, ...by_state })),
        [
          'uuid',
          'label',
          'machine_id',
          'gpu_name',
          'dph',
          'from',
          'to',
          ...SPENDING,
          ...STATES,
          'unknown_usd',
          'vast_id',
          'billed_usd',
        ],
      );
    case 'machine':
      return csv(costs.by_machine, [
        'machine_id',
        'gpu_name',
        'instances',
        ...SPENDING,
        'billed_usd',
      ]);
    case 'day':
      return csv(costs.by_day, ['day', 'usd', 'billed_usd']);
    case 'month':
      return csv(costs.by_month, ['month', 'usd', 'billed_usd']);
    case 'kind':
      return csv(costs.by_kind, ['kind', ...SPENDING]);
    case 'state':
      return csv(
        STATES.map((state) => ({ state, usd: costs.by_state[state] })),
        ['state', 'usd'],
      );
  }
}

const SPENDING = ['usd', 'proofs', 'usd_per_proof'] as const;
const STATES = ['booting', 'working', 'idle', 'failed'] as const;

const csv = <Column extends string>(rows: Record<NoInfer<Column>, Cell>[], columns: Column[]) =>
  [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))]
    .map((cells) => `${cells.join(',')}\r\n`)
    .join('');

/**
 * A label is a stranger's text. An apostrophe keeps a spreadsheet from running it as a formula,
 * also where semicolons part the cells, and it may not move a terminal's cursor either.
 */
export function cell(value: Cell): string {
  if (typeof value !== 'string') return value === null ? '' : String(Number(value.toFixed(DIGITS)));
  const text = value.replace(/\p{Cc}/gu, ' ').replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
