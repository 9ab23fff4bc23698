import { join } from 'node:path';
import { promisify } from 'node:util';
import { Database } from 'sqlite3';
import { tempDir } from '../../../../../test/support/temp';

const WORKER = `uuid TEXT PRIMARY KEY, label TEXT, runner_id INTEGER, state TEXT, min_rate REAL,
  registered_at TIMESTAMP, param_done_at TIMESTAMP, bench_done_at TIMESTAMP, bench_rate REAL,
  killed_at TIMESTAMP, kill_reason TEXT`;
const RENTAL = `vast_id INTEGER, host_id INTEGER, machine_id INTEGER, gpu_name TEXT,
  num_gpus INTEGER, dph_total REAL, geolocation TEXT, cpu_name TEXT, cpu_ram_mb INTEGER,
  gpu_ram_mb INTEGER, ssh_cmd TEXT, public_ip TEXT`;

const schema = (instances, machine) => `
  CREATE TABLE counters (key TEXT PRIMARY KEY, value INTEGER);
  CREATE TABLE instances (${instances});
  CREATE TABLE bad_hosts (${machine} TEXT PRIMARY KEY, reason TEXT, added_at TIMESTAMP);
  CREATE TABLE host_perf (${machine} INTEGER, gpu_name TEXT, num_gpus INTEGER, bench_rate REAL,
    cpu_ram_mb INTEGER, measured_at TIMESTAMP);`;

export const SCHEMA = schema(`${WORKER}, ${RENTAL}`, 'machine_id');
export const OLD_SCHEMA = schema(WORKER, 'host_id');

const literal = (value) =>
  typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value);

export const insert = (table, row) =>
  `INSERT INTO ${table} (${Object.keys(row)}) VALUES (${Object.values(row).map(literal)});`;

export const uuidOf = (n) => `${String(n).padStart(8, '0')}-0000-4000-8000-000000000000`;

export const worker = (n, more = {}) =>
  insert('instances', {
    uuid: uuidOf(n),
    label: `C.${700 + n}`,
    runner_id: n,
    state: 'registered',
    min_rate: 50,
    registered_at: '2020-03-01 10:00:00',
    ...more,
  });

/** A database in WAL mode, as vast-manager keeps it. Until `close`, its rows are in the WAL alone. */
export async function openStateDb(...statements) {
  const path = join(tempDir('vast-manager'), 'state.db');
  const database = new Database(path);
  const sql = `PRAGMA journal_mode = WAL; BEGIN; ${statements.join('\n')} COMMIT;`;
  await promisify(database.exec.bind(database))(sql);
  return { path, close: promisify(database.close.bind(database)) };
}

export async function stateDb(...statements) {
  const { path, close } = await openStateDb(...statements);
  await close();
  return path;
}
