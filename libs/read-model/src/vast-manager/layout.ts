import { SetupError } from '@drover/config';
import { RENTAL_COLUMNS } from './rows';
import type { Table } from './tables';

interface Layout {
  /** The first of these names a row. */
  needs: [string, ...string[]];
  expects: string[];
  /** Came with a later release, so an older file rightly lacks them. */
  mayHave: string[];
}

export const LAYOUT = {
  instances: {
    needs: ['uuid', 'label', 'runner_id', 'state'],
    expects: [
      ...['min_rate', 'registered_at', 'param_done_at', 'bench_done_at', 'bench_rate'],
      ...['killed_at', 'kill_reason'],
    ],
    mayHave: RENTAL_COLUMNS,
  },
  counters: { needs: ['key', 'value'], expects: [], mayHave: [] },
  bad_hosts: { needs: ['machine_id'], expects: ['reason', 'added_at'], mayHave: [] },
  host_perf: {
    needs: ['machine_id', 'bench_rate'],
    expects: ['gpu_name', 'num_gpus', 'measured_at'],
    mayHave: ['cpu_ram_mb'],
  },
} satisfies Record<string, Layout>;
export type TableName = keyof typeof LAYOUT;

const isOurs = (name: string): name is TableName => Object.hasOwn(LAYOUT, name);

/** The tables under today's column names. Refuses a database of any other program. */
export function requireLayout(path: string, found: Map<string, Table>): Map<string, Table> {
  const refusal = (why: string) =>
    new SetupError(`${path} is not vast-manager's database: ${why}.`);
  if (!found.has('instances')) throw refusal('it has no table "instances"');
  if (!found.has('counters') && !found.has('bad_hosts'))
    throw refusal('it has no table "counters"');

  const tables = new Map([...found].map(([name, table]) => [name, renamed(name, table)]));
  for (const [name, { columns }] of tables) {
    const lacking = isOurs(name) && LAYOUT[name].needs.find((need) => !columns.includes(need));
    if (lacking) throw refusal(`its table "${name}" has no column "${lacking}"`);
  }
  return tables;
}

function renamed(name: string, table: Table): Table {
  if (!['bad_hosts', 'host_perf'].includes(name) || table.columns.includes('machine_id'))
    return table;
  const today = (column: string) => (column === 'host_id' ? 'machine_id' : column);
  return {
    ...table,
    columns: table.columns.map(today),
    filled: table.filled.map(today),
    async *rows() {
      for await (const { host_id, ...row } of table.rows()) yield { ...row, machine_id: host_id };
    },
  };
}

/** What the file holds that Drover has no place for, and what it should hold and does not. */
export function differences(tables: Map<string, Table>): string[] {
  return [...tables].flatMap(([name, { columns, filled, size }]) => {
    if (size === 0) return [];
    if (!isOurs(name)) return [`${name}: Drover has no place for this table (rows: ${size})`];
    const { needs, expects, mayHave }: Layout = LAYOUT[name];
    const known = [...needs, ...expects, ...mayHave];
    return [
      ...filled
        .filter((column) => !known.includes(column))
        .map((column) => `${name}: Drover has no place for the column ${column}`),
      ...expects
        .filter((column) => !columns.includes(column))
        .map(
          (column) =>
            `${name}: there is no column ${column}, so it is left empty or at its default`,
        ),
    ];
  });
}
