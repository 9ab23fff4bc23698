import { rfc3339 } from '@drover/fleet';
import { stat } from 'node:fs/promises';
import { Cells, Unusable, whole } from './cells';
import { instanceRow, type InstanceRow } from './instance-row';
import { differences, LAYOUT, recognise, type TableName } from './layout';
import { banRow, byMachine, resultRow, type MachineRow } from './machine-rows';
import { readTables } from './tables';

export interface VastManagerState {
  last_runner_id: number;
  /** Oldest first. */
  instances: InstanceRow[];
  machines: MachineRow[];
  /** What was not taken exactly as it stands. Each names its table and row. */
  remarks: string[];
  /** Rows that could not be taken at all, and why. */
  left_out: string[];
}

/** Reads vast-manager's database, and leaves it and its folder untouched. */
export async function readVastManager(path: string): Promise<VastManagerState> {
  const tables = recognise(path, await readTables(path));
  // For rows with no usable time. Unlike the clock, it is the same at a second import.
  const written = rfc3339((await stat(path)).mtimeMs);
  const remarks = differences(tables);
  const left_out: string[] = [];

  function read<Row>(table: TableName, parse: (cells: Cells, written: string) => Row): Row[] {
    return (tables.get(table)?.rows ?? []).flatMap((raw, index) => {
      const cells = new Cells(raw);
      const [key] = LAYOUT[table].needs;
      const name = `${table} row ${index + 1} (${key} ${cells.quoted(key)})`;
      try {
        const row = parse(cells, written);
        remarks.push(...cells.remarks.map((remark) => `${name}: ${remark}`));
        return [row];
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        left_out.push(`${name}: ${error.message}`);
        return [];
      }
    });
  }

  const instances = read('instances', instanceRow).sort((a, b) => a.runner_id - b.runner_id);
  const machines = byMachine([...read('bad_hosts', banRow), ...read('host_perf', resultRow)]);
  // A row that is left out may still have a worker, whose id must not be issued again.
  const issued = (tables.get('instances')?.rows ?? []).map((raw) =>
    new Cells(raw).optional('runner_id', whole),
  );
  const last_runner_id = [...read('counters', runnerCounter), ...issued].reduce<number>(
    (last, id) => Math.max(last, id ?? 0),
    0,
  );
  return { last_runner_id, instances, machines, remarks, left_out };
}

function runnerCounter(cells: Cells): number | null {
  if (cells.raw('key') === 'runner_id_seq') return cells.optional('value', whole);
  cells.remarks.push('Drover has no place for this counter');
  return null;
}
