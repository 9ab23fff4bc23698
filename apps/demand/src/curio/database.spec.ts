import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Client } from 'pg';
import type { TestCurio } from '../../../../test/support/curio';
import { eventually } from '../../../../test/support/eventually';
import { freePort } from '../../../../test/support/ports';
import { describeWith } from '../../../../test/support/programs';
import { CurioDatabase } from './database';
import { checkCurio, CurioReader } from './reader';
import { usePostgres } from './testing/use-postgres';

/** Accepts connections and never answers. */
async function silentHost() {
  const server = createServer((socket) => {
    host.connections++;
    socket.resume();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = {
    server,
    connections: 0,
    name: `127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
  return host;
}

describeWith('postgres')("when Curio's database is not as it should be", () => {
  const newCurio = usePostgres();
  let curio: TestCurio;
  beforeEach(async () => {
    curio = await newCurio();
    await curio.addTasks(3);
    await curio.addTasks(1, { owner: await curio.addMachine() });
  });
  const read = (options = {}) => new CurioReader({ ...curio, ...options }).read();
  const run = (sql: string) =>
    new CurioDatabase(curio).read((snapshot) => snapshot.rows({ about: 'a test', sql }));

  async function whileLocked(table: string, assertion: () => Promise<void>) {
    const client = new Client(curio.url);
    await client.connect();
    await client.query(`BEGIN; LOCK TABLE curio.${table}`);
    // On a loaded machine, a short timeout can also strike a query that is not held up.
    await eventually(assertion).finally(() => client.end());
  }

  it.each([
    ['DROP TABLE sectors_snap_pipeline', 'snap proofs'],
    ['DROP TABLE proofshare_meta', 'proof market'],
    ['DROP TABLE harmony_machines', 'machines are alive'],
    ['DROP TABLE harmony_machine_details', "machines' names"],
    ['ALTER TABLE harmony_machines DROP unschedulable', 'column "unschedulable" does not exist'],
    ['ALTER TABLE proofshare_queue DROP was_pow', 'paid completions'],
  ])('still counts the queue after %s, and says what is missing', async (change, missing) => {
    await curio.sql(change);
    expect(await read()).toMatchObject({
      pending: 3,
      running: 1,
      arrivals_per_hr: 4,
      warnings: [expect.stringContaining(missing)],
    });
  });

  it('reports rates as unknown, not zero, when history is too slow', () =>
    whileLocked('harmony_task_history', async () => {
      expect(await read({ timeoutMs: 300 })).toMatchObject({
        pending: 3,
        arrivals_per_hr: null,
        completions_per_hr: null,
        provers: undefined,
        warnings: expect.arrayContaining([expect.stringMatching(/arrivals.*statement timeout/)]),
      });
    }));

  it('fails rather than leave out due proofs that it was too slow to read', () =>
    whileLocked('sectors_sdr_pipeline', async () => {
      await expect(read({ timeoutMs: 300 })).rejects.toThrow(/sectors_sdr_pipeline.*timeout/);
    }));

  it('fails without the task table, and says what to check', async () => {
    await expect(read({ schema: 'other"; --' })).rejects.toThrow(
      /"harmony_task" does not exist in schema.*DROVER_CURIO_SCHEMA/,
    );
  });

  it('needs no more than SELECT, and names a grant that it lacks', async () => {
    await curio.sql('CREATE ROLE reader LOGIN; GRANT USAGE ON SCHEMA curio TO reader');
    const url = curio.url.replace('postgres@', 'reader@');
    await expect(read({ url })).rejects.toThrow(/harmony_machines\. Grant this user SELECT/);
    await curio.sql('GRANT SELECT ON ALL TABLES IN SCHEMA curio TO reader');
    expect(await checkCurio({ url })).toEqual({
      ok: true,
      message: 'Proofs: 3 pending, 1 running.',
      warnings: [],
    });
  });

  it.each([
    ['REVOKE SELECT ON sectors_sdr_pipeline FROM ROLE', /denied for table sectors_sdr_pipeline/],
    ['REVOKE SELECT ON sectors_snap_pipeline FROM ROLE', /denied for table sectors_snap_pipeline/],
    ['REVOKE SELECT ON proofshare_queue FROM ROLE', /denied for table proofshare_queue/],
    ['REVOKE SELECT ON proofshare_meta FROM ROLE', /denied for table proofshare_meta/],
    ['REVOKE SELECT ON harmony_machines FROM ROLE', /denied for table harmony_machines/],
    ['ALTER TABLE harmony_task ENABLE ROW LEVEL SECURITY', /row-level security.*BYPASSRLS/],
    ['ALTER TABLE sectors_sdr_pipeline DROP seed_epoch', /"seed_epoch" does not exist/],
  ])('fails rather than understate demand after %s', async (change, cause) => {
    const role = `reader_${randomUUID().slice(0, 8)}`;
    await curio.sql(`CREATE ROLE ${role} LOGIN; GRANT USAGE ON SCHEMA curio TO ${role};
      GRANT SELECT ON ALL TABLES IN SCHEMA curio TO ${role}; ${change.replace('ROLE', role)}`);

    await expect(read({ url: curio.url.replace('postgres@', `${role}@`) })).rejects.toThrow(cause);
  });

  it('cannot write, even as the owner', async () => {
    await expect(run('DELETE FROM harmony_task')).rejects.toThrow('read-only transaction');
  });

  it('reads in the mode in which YugabyteDB restarts no read', async () => {
    const settings = ['isolation', 'deferrable'].map(
      (name) => `current_setting('transaction_${name}') AS "${name}"`,
    );
    expect(await run(`SELECT ${settings.join()}`)).toEqual([
      { isolation: 'serializable', deferrable: 'on' },
    ]);
  });

  it('starts again when the server asks for that, but not for ever', async () => {
    await curio.sql(`CREATE FUNCTION restart() RETURNS int LANGUAGE plpgsql
      AS 'BEGIN RAISE serialization_failure; END'`);
    const succeedingAt = (success: number, attempt = 0) =>
      new CurioDatabase(curio).read((snapshot) =>
        snapshot.rows({ about: 'a test', sql: `SELECT ${++attempt < success ? 'restart()' : 1}` }),
      );
    await expect(succeedingAt(3)).resolves.toHaveLength(1);
    await expect(succeedingAt(4)).rejects.toThrow('serialization_failure');
  });

  it('moves past hosts that refuse or hang, and stays with the one that answers', async () => {
    const silent = await silentHost();
    const url = curio.url.replace('@', `@127.0.0.1:${await freePort()},${silent.name},`);
    const reader = new CurioReader({ url, timeoutMs: 1000 });
    expect((await eventually(() => reader.read())).pending).toBe(3);
    expect(silent.connections).toBeGreaterThan(0);
    await eventually(async () => {
      silent.connections = 0;
      await reader.read();
    });
    expect(silent.connections).toBe(0);
    await once(silent.server.close(), 'close');
  });

  it('gives up at once when it is told to', async () => {
    const [silent, stop] = [await silentHost(), new AbortController()];
    const reader = new CurioReader({ url: `postgres://${silent.name}/db`, timeoutMs: 3_600_000 });
    silent.server.on('connection', () => stop.abort());
    await expect(reader.read(undefined, stop.signal)).rejects.toThrow('Connection terminated');
    silent.server.close();
  });

  it('names every host that failed, and never the password', async () => {
    const [a, b] = [await freePort(), await freePort()];
    const { ok, message } = await checkCurio({
      url: `postgres://u:hunter2@127.0.0.1:${a},127.0.0.1:${b}/db`,
    });
    expect(ok).toBe(false);
    expect(message).toMatch(new RegExp(`:${a}: connect ECONNREFUSED.*:${b}: connect ECONNREFUSED`));
    expect(message).not.toContain('hunter2');
  });
});
