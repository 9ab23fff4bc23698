import { CURIO_SUBSET } from './curio-schema';
import { query } from './postgres';

type Columns = Record<string, unknown>;

export const ago = (seconds: number) => new Date(Date.now() - seconds * 1000);

/** The mainnet `seed_epoch` of a sector whose PoRep falls due in `seconds`, or up to 30 s sooner. */
export const seedDueIn = (seconds: number) =>
  Math.floor((Date.now() / 1000 + seconds - 1598306400) / 30) - 3;

export type TestCurio = Awaited<ReturnType<typeof createCurio>>;

/**
 * Curio's tables in an empty database, and ways to fill them as Curio would:
 * `const curio = await createCurio(await postgres.createDatabase()); await curio.addTasks(40);`
 */
export async function createCurio(url: string, { schema = 'curio', tables = CURIO_SUBSET } = {}) {
  await query(url, `CREATE SCHEMA "${schema}"; SET search_path = "${schema}"; ${tables}`);
  const inSchema = `${url}?options=${encodeURIComponent(`-c search_path="${schema}"`)}`;
  const sql = (text: string, values?: unknown[]) => query(inSchema, text, values);
  await sql('INSERT INTO proofshare_meta DEFAULT VALUES');

  async function insert(table: string, row: Columns, copies = 1) {
    const places = Object.keys(row).map((_, index) => `$${index + 1}`);
    return sql(
      `INSERT INTO ${table} (${Object.keys(row)})
       SELECT ${places} FROM generate_series(1, ${copies}) RETURNING *`,
      Object.values(row),
    );
  }

  let serial = 0;
  const newSector = () => ({ sp_id: 1000, sector_number: ++serial });

  return {
    url,
    schema,
    sql,

    /** Returns the tasks' ids. */
    async addTasks(count: number, { type = 'PoRep', waited_s = 0, owner = null } = {}) {
      const task = { name: type, posted_time: ago(waited_s), owner_id: owner?.id, added_by: 0 };
      return (await insert('harmony_task', task, count)).map(({ id }): number => id);
    },

    clearTasks: () => sql('DELETE FROM harmony_task'),

    /** A node. Name it `C.<vast id>` to make it one of the fleet's. */
    async addMachine({ name = '', tasks = 'PoRep', silent_s = 0, cordoned = false, gpu = 1 } = {}) {
      const address = `127.0.0.1:${12300 + ++serial}`;
      const [{ id }] = await insert('harmony_machines', {
        host_and_port: address,
        last_contact: ago(silent_s),
        unschedulable: cordoned,
        cpu: 32,
        ram: 2 ** 38,
        gpu,
      });
      await insert('harmony_machine_details', { machine_id: id, machine_name: name, tasks });
      return { id, address };
    },

    /** A row of history: a success unless it has an `error`. Times are seconds ago. */
    addAttempt({
      task = 1_000_000 + ++serial,
      type = 'PoRep',
      posted = 300,
      started = 240,
      ended = 60,
      error = '',
      by = { address: '127.0.0.1:12300' },
    } = {}) {
      return insert('harmony_task_history', {
        task_id: task,
        name: type,
        posted: ago(posted),
        work_start: ago(started),
        work_end: ago(ended),
        result: error === '',
        err: error,
        completed_by_host_and_port: by.address,
      });
    },

    addSector: (columns: Columns = {}) =>
      insert('sectors_sdr_pipeline', { ...newSector(), reg_seal_proof: 8, ...columns }),

    addSnapSector: (columns: Columns = {}) =>
      insert('sectors_snap_pipeline', { ...newSector(), upgrade_proof: 3, ...columns }),

    /** `fil` is the wallet's running total. */
    addPayment: (provider_id: number, fil: number, ago_s: number) =>
      insert('proofshare_provider_payments', {
        ...{ provider_id, payment_nonce: ++serial, request_cid: `request-${serial}` },
        ...{ payment_signature: Buffer.of(0), created_at: ago(ago_s) },
        payment_cumulative_amount: String(BigInt(fil * 1000) * 10n ** 15n),
      }),

    addMarketProof: (columns: Columns = {}) =>
      insert('proofshare_queue', {
        service_id: ++serial,
        request_cid: `request-${serial}`,
        obtained_at: ago(0),
        ...columns,
      }),
  };
}
