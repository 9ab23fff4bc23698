import { ruleFor } from '@drover/fleet';
import fc from 'fast-check';
import { readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { readVastManager } from './read';
import { tempDir } from '../../../../test/support/temp';
import { time } from './cells';
import {
  insert,
  OLD_SCHEMA,
  openStateDb,
  SCHEMA,
  stateDb,
  uuidOf,
  worker,
} from './testing/state-db';

const readWhole = (path) =>
  readVastManager(path, async (state) => ({
    ...state,
    instances: await Readable.from(state.instances()).toArray(),
    machines: await state.machines(),
  }));
const read = async (...statements) => readWhole(await stateDb(...statements));
const NOON = '2020-03-01 12:00:00';

describe("reading vast-manager's database", () => {
  it('takes a rental, and names the cause of each kill', async () => {
    const killed = (n, kill_reason) => worker(n, { state: 'killed', killed_at: NOON, kill_reason });
    const { instances, remarks, left_out } = await read(
      SCHEMA,
      worker(1, { vast_id: 701, machine_id: 9, host_id: 0, dph_total: 0.5, ssh_cmd: '' }),
      killed(2, 'bench_rate 18.4 below min_rate 50.0'),
      killed(3, 'benchmark timeout (45min)'),
      killed(4, 'param fetch timeout (90min)'),
      killed(5, 'bad host 9: benchmark timeout'),
      killed(6, 'instance disappeared from vast'),
      killed(7, 'manually killed via UI'),
    );
    expect(instances[0]).toMatchObject({
      registered_at: '2020-03-01T10:00:00.000Z',
      rental: { vast_id: 701, machine_id: 9, host_id: null, dph_total: 0.5, ssh_cmd: null },
    });
    expect(instances.slice(1).map(({ kill }) => kill.cause)).toEqual([
      'bench_failed',
      'timeout',
      'timeout',
      'bad_host',
      'disappeared',
      'manual',
    ]);
    expect([remarks, left_out]).toEqual([[], []]);
  });

  it('reads the older layout, with host_id and no rental columns', async () => {
    const result = { gpu_name: 'RTX 4090', num_gpus: 1, bench_rate: 60, cpu_ram_mb: null };
    const state = await read(
      OLD_SCHEMA,
      worker(1),
      insert('bad_hosts', { host_id: '9', reason: 'ECC', added_at: NOON }),
      insert('host_perf', { host_id: 9, ...result, measured_at: NOON }),
    );
    const at = '2020-03-01T12:00:00.000Z';
    expect(state.instances).toMatchObject([{ label: 'C.701', rental: null }]);
    expect(state.machines).toEqual([
      { machine_id: '9', ban: { reason: 'ECC', at }, results: [{ ...result, measured_at: at }] },
    ]);
    expect(state.remarks).toEqual([]);
  });

  it('gives the oldest worker first, whatever the order of the rows', async () => {
    const { instances, remarks } = await read(SCHEMA, worker(10), worker(9, { min_rate: null }));
    expect(instances.map(({ runner_id }) => runner_id)).toEqual([9, 10]);
    expect(remarks).toEqual([expect.stringMatching(/^instances row 2 /)]);
  });

  it('sees rows that are only in the WAL, through a link too, and touches nothing', async () => {
    const { path, close } = await openStateDb(SCHEMA, worker(1), worker(2));
    const folder = tempDir('copy');
    for (const suffix of ['', '-wal']) {
      writeFileSync(join(folder, `state.db${suffix}`), readFileSync(path + suffix), {
        mode: 0o444,
      });
    }
    await close();
    const link = join(tempDir('link'), 'link.db');
    symlinkSync(join(folder, 'state.db'), link);
    const contents = () =>
      readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'hex')]);
    const before = contents();

    expect((await readWhole(link)).instances).toHaveLength(2);
    expect(contents()).toEqual(before);
    expect(readdirSync(dirname(link))).toEqual(['link.db']);
  });

  it.each([
    [12, 12],
    [1, 8],
  ])('with the counter at %d, reserves runner ids up to %d', async (value, last) => {
    const counter = insert('counters', { key: 'runner_id_seq', value });
    const state = await read(SCHEMA, counter, worker(3), worker(8, { state: 'odd' }));
    expect(state.last_runner_id).toBe(last);
  });

  it('names each row that it leaves out or alters, and all that it has no place for', async () => {
    const { instances, remarks, left_out } = await read(
      SCHEMA,
      'ALTER TABLE instances ADD COLUMN owner TEXT; ALTER TABLE bad_hosts DROP COLUMN reason;',
      "CREATE TABLE diary (entry TEXT); INSERT INTO diary VALUES ('x');",
      worker(1, { state: 'paused' }),
      worker(2, { uuid: 'a.b' }),
      worker(3, { bench_rate: 'fast', min_rate: null, owner: 'ops' }),
      worker(4, { label: 'x'.repeat(300), gpu_name: 'A100' }),
      insert('bad_hosts', { machine_id: '9', added_at: NOON }),
      insert('host_perf', { machine_id: 9, bench_rate: -1 }),
    );
    const row = (n) => `instances row ${n} (uuid "${uuidOf(n)}")`;
    expect(instances).toMatchObject([{ bench_rate: null, min_rate: 50 }, { runner_id: 4 }]);
    expect(left_out).toEqual([
      `${row(1)}: state "paused" is not one of registered, params_done, bench_done, running, killed`,
      'instances row 2 (uuid "a.b"): uuid "a.b" is not a uuid',
      'host_perf row 1 (machine_id "9"): bench_rate "-1" is not a number from 0 up',
    ]);
    expect(remarks).toEqual([
      'instances: Drover has no place for the column owner',
      'bad_hosts: there is no column reason, so it is left empty or at its default',
      'diary: Drover has no place for this table (rows: 1)',
      `${row(3)}: min_rate is empty, so 50 is used`,
      `${row(3)}: bench_rate "fast" is not a number from 0 up, so it is left empty`,
      `${row(4)}: label is cut from 300 characters to 256`,
      `${row(4)}: with no vast_id, it loses gpu_name`,
    ]);
  });

  it('accounts for every row, and yields none that the controller would refuse', async () => {
    const value = fc.oneof(
      fc.string(),
      fc.integer(),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.constantFrom(null, 'killed', NOON, '9999-12-31 23:59:59-10:00', '0000-00-00 00:00:00'),
    );
    const columns = [
      'label',
      'runner_id',
      'state',
      'min_rate',
      'registered_at',
      'killed_at',
      'vast_id',
    ];
    const oddities = fc.dictionary(fc.constantFrom(...columns), value, { maxKeys: 3 });
    const rows = fc.sample(oddities, { numRuns: 400, seed: 1 }).map((odd, n) => worker(n, odd));
    const { left_out, remarks, ...batch } = await read(SCHEMA, ...rows);
    expect(batch.instances.length + left_out.length).toBe(400);
    expect(remarks.length).toBeGreaterThan(0);
    expect(ruleFor('operator.import').schema.safeParse(batch).error).toBeUndefined();
  });

  it.each([
    ['2020-03-01 12:00:00', '2020-03-01T12:00:00.000Z'],
    ['2020-03-01T12:00:00Z', '2020-03-01T12:00:00.000Z'],
    ['2020-03-01 14:00:00.123456789+02:00', '2020-03-01T12:00:00.123Z'],
    ['1583064000', '2020-03-01T12:00:00.000Z'],
    ['2020-02-30 12:00:00', null],
    ['01/03/2020 12:00', null],
  ])('reads the time %s as %s', (text, expected) => {
    expect(time.read(text)).toBe(expected);
  });

  it('refuses any other file by its name', async () => {
    const file = (content) => {
      const path = join(tempDir('other'), 'other.db');
      writeFileSync(path, content);
      return path;
    };
    const cut = await stateDb(SCHEMA, worker(1));
    truncateSync(cut, 6000);
    const notIt = "is not vast-manager's database:";
    for (const [path, complaint] of [
      [file('uuid,label\n'.repeat(50)), `${notIt} it is not an SQLite file`],
      [file(''), `${notIt} it has no table "instances"`],
      [await stateDb('CREATE TABLE instances (id);'), `${notIt} it has no table "counters"`],
      [
        await stateDb('CREATE TABLE instances (id); CREATE TABLE counters (key, value);'),
        `${notIt} its table "instances" has no column "uuid"`,
      ],
      [cut, 'is damaged'],
      [tempDir('folder'), 'cannot be read: it is not a file'],
      [join(tempDir('folder'), 'absent.db'), 'does not exist'],
    ]) {
      await expect(readWhole(path)).rejects.toThrow(`${path} ${complaint}`);
    }
  });
});
