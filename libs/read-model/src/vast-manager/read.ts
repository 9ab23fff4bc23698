import { rfc3339 } from '@drover/fleet';
import { stat } from 'node:fs/promises';
import { Cells, UnusableRow, whole } from './cells';
import { differences, LAYOUT, requireLayout, type TableName } from './layout';
import {
  banRow,
  byMachine,
  instanceRow,
  resultRow,
  type InstanceRow,
  type MachineRow,
} from './rows';
import { ROW_NUMBER, withTables, type Table } from './tables';

export interface VastManagerState {
  last_runner_id: number;
  /** How many rows the table of instances has. */
  size: number;
  /** Oldest first, and one at a time: years of them need not fit in memory. */
  instances(): AsyncGenerator<InstanceRow>;
  machines(): Promise<MachineRow[]>;
  /** What was not taken exactly as it stands, of the rows read so far. Each names its table and row. */
  remarks: string[];
  /** Rows that could not be taken at all, and why. */
  left_out: string[];
}

const BY_RUNNER = 'CAST(runner_id AS REAL)';

/** Reads vast-manager's database, and leaves it and its folder untouched. */
export const readVastManager = <T>(
  path: string,
  work: (state: VastManagerState) => Promise<T>,
): Promise<T> =>
  withTables(path, async (found) => work(await stateOf(path, requireLayout(path, found))));

async function stateOf(path: string, tables: Map<string, Table>): Promise<VastManagerState> {
  // For rows with no usable time. Unlike the clock, it is the same at a second import.
  const written = rfc3339((await stat(path)).mtimeMs);
  const remarks = differences(tables);
  const left_out: string[] = [];

  async function* read<Row>(
    table: TableName,
    parse: (cells: Cells, written: string) => Row,
    orderBy?: string,
  ): AsyncGenerator<Row> {
    for await (const raw of tables.get(table)?.rows(orderBy) ?? []) {
      const cells = new Cells(raw);
      const [key] = LAYOUT[table].needs;
      const name = `${table} row ${Number(raw[ROW_NUMBER])} (${key} ${cells.quoted(key)})`;
      try {
        const row = parse(cells, written);
        remarks.push(...cells.remarks.map((remark) => `${name}: ${remark}`));
        yield row;
      } catch (error) {
        if (!(error instanceof UnusableRow)) throw error;
        left_out.push(`${name}: ${error.message}`);
      }
    }
  }

  let last_runner_id = await highestIssued(tables.get('instances'));
  for await (const id of read('counters', runnerCounter)) {
    last_runner_id = Math.max(last_runner_id, id ?? 0);
  }
  return {
    last_runner_id,
    size: tables.get('instances')?.size ?? 0,
    instances: () => read('instances', instanceRow, BY_RUNNER),
    async machines() {
      const rows: MachineRow[] = [];
      for await (const row of read('bad_hosts', banRow)) rows.push(row);
      for await (const row of read('host_perf', resultRow)) rows.push(row);
      return byMachine(rows);
    },
    remarks,
    left_out,
  };
}

/** A row that is left out may still have a worker, whose id must not be issued again. */
async function highestIssued(instances: Table | undefined): Promise<number> {
  for await (const raw of instances?.rows(`${BY_RUNNER} DESC`) ?? []) {
    const id = new Cells(raw).optional('runner_id', whole);
    if (id !== null) return id;
  }
  return 0;
}

function runnerCounter(cells: Cells): number | null {
  if (cells.raw('key') === 'runner_id_seq') return cells.optional('value', whole);
  cells.remarks.push('Drover has no place for this counter');
  return null;
}
