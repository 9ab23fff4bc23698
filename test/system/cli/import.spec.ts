import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Bus } from '@drover/bus';
import {
  insert,
  SCHEMA,
  stateDb,
  uuidOf,
  worker,
} from '../../../libs/read-model/src/vast-manager/testing/state-db';
import { caller, freshEnv, runDrover, startDrover } from '../../support/drover';
import { startNats } from '../../support/nats';
import { describeWith } from '../../support/programs';
import { startServices } from '../../support/services';
import { describeWithData, readSharedJson, sharedData } from '../../support/shared-data';
import { tempDir } from '../../support/temp';

const workers = (count) => Array.from({ length: count }, (_, n) => worker(n + 1));
const banned = insert('bad_hosts', {
  machine_id: '9',
  reason: 'ECC',
  added_at: '2020-03-01 12:00:00',
});

async function imported(path, env) {
  const { code, stdout, stderr } = await runDrover(['import', path, '--json'], env);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout).added;
}

describeWith('nats-server')('drover import', () => {
  it('fills a NATS server that has no controller, in batches, and only once', async () => {
    const nats = await startNats();
    const bus = await Bus.connect({ url: nats.url, name: 'test' });
    try {
      const [path, env] = [
        await stateDb(SCHEMA, banned, ...workers(60)),
        { DROVER_NATS_URL: nats.url },
      ];
      const importedEvents = async () =>
        (await bus.log.read()).filter(({ data }) => data.actor === 'import');
      const DROVER_DATA_DIR = tempDir('data');
      const long = await stateDb(SCHEMA, ...workers(500));
      expect(await runDrover(['import', long, '--dry-run'], { ...env, DROVER_DATA_DIR })).toEqual({
        code: 0,
        stdout: expect.stringMatching(/^instances +500 +0$[^]*Nothing was written/m),
        stderr: expect.stringMatching(/^Instances… \d+%/),
      });
      await expect(bus.log.head()).rejects.toThrow('stream not found');
      expect(readdirSync(DROVER_DATA_DIR)).toEqual([]);

      expect(await imported(path, env)).toEqual({ instances: 60, bad_hosts: 1, host_perf: 0 });
      expect(await importedEvents()).toHaveLength(62);
      expect(await imported(path, env)).toEqual({ instances: 0, bad_hosts: 0, host_perf: 0 });
      expect(await importedEvents()).toHaveLength(62);
    } finally {
      await bus.close();
      await nats.stop();
    }
  });

  it('goes through a running controller, and fails for the rows that it leaves out', async () => {
    const services = await startServices();
    try {
      const path = await stateDb(SCHEMA, worker(1), worker(2, { state: '\x1b[2J' }));
      const { code, stdout, stderr } = await runDrover(['import', path], services.env);
      expect(code).toBe(1);
      expect(stdout).toMatch(/^instances +1 +0$/m);
      expect(stderr).toContain(
        `left out: instances row 2 (uuid "${uuidOf(2)}"): state "\\u001b[2J"`,
      );
      const register = (label) =>
        services.send('worker.register', { caller: { auth: 'none' }, label });
      expect(await register('C.701')).toEqual({ uuid: uuidOf(1), runner_id: 1 });
      expect(await register('new')).toMatchObject({ runner_id: 3 });
    } finally {
      await services.stop();
    }
  });

  it('refuses another file by name, before it touches the data folder', async () => {
    const [path, DROVER_DATA_DIR] = [join(tempDir(), 'notes.txt'), tempDir('data')];
    writeFileSync(path, 'Rent more GPUs.\n'.repeat(20));
    expect(await runDrover(['import', path], { DROVER_DATA_DIR })).toEqual({
      code: 1,
      stdout: '',
      stderr: `drover: ${path} is not vast-manager's database: it is not an SQLite file.\n`,
    });
    expect(readdirSync(DROVER_DATA_DIR)).toEqual([]);
  });
});

const [STATE, EXPECTED] = ['vast-manager/state.db', 'vast-manager/state.expected.json'];

describeWithData(STATE, EXPECTED)('a database that vast-manager wrote', () => {
  it('imports whole into the data folder, and its workers carry on', async () => {
    const env = await freshEnv();
    expect(await imported(sharedData(STATE), env)).toEqual({
      instances: 9,
      bad_hosts: 2,
      host_perf: 5,
    });
    const drover = await startDrover(env, ['up', '--legacy-workers']);
    try {
      for (const [route, expected] of Object.entries(readSharedJson(EXPECTED))) {
        expect((await drover.operator(`GET ${route}`)).body).toEqual(expected);
      }
      const oldWorker = caller(env.DROVER_PUBLIC_URL, null);
      const { uuid, runner_id } = (await oldWorker('POST /register', { label: 'C.203' })).body;
      expect([runner_id, (await oldWorker('POST /running', { uuid })).status]).toEqual([3, 200]);
      expect((await oldWorker('POST /register', { label: 'C.210' })).body.runner_id).toBe(10);

      expect(await imported(sharedData(STATE), env)).toMatchObject({ instances: 0 });
    } finally {
      await drover.stop();
    }
  });
});
