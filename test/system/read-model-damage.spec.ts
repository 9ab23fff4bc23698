import { projector } from '@drover/projector';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gateway } from '../../apps/gateway/src';
import { ADMIN, call, startGateway } from '../../apps/gateway/src/testing/gateway';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';

describeWith('nats-server')('a SQLite read model', () => {
  let drover, file, url, replicas;
  const note = 'A long note. '.repeat(35).trim();
  const notes = () => call(url, ADMIN, 'GET', '/api/agent/notes');
  const alerts = async (what) =>
    (await drover.bus.log.stream.read({ filter: `fleet.alert.${what}` })).map(
      ({ value }) => `${value.data.key} ${value.data.message}`,
    );
  const replacements = async () => (await alerts('raised')).filter((one) => /:replaced/.test(one));

  beforeEach(async () => {
    drover = await startGateway();
    [url, replicas] = [drover.operatorsUrl, [drover.replicas.gateway, drover.replicas.projector]];
    file = join(drover.env.DROVER_DATA_DIR, 'read-model.sqlite');
    for (let machine_id = 1; machine_id <= 20; machine_id++) {
      await drover.admin.addNote({ machine_id, note });
    }
  });
  afterEach(() => drover.stop());

  async function restartAfter(change) {
    for (const replica of replicas) await replica.stop();
    change();
    replicas = [await drover.run(projector), await drover.run(gateway)];
    url = (await replicas[1].active).operatorsUrl;
  }

  async function expectMadeAgain(before) {
    const statuses = new Set();
    await eventually(async () => {
      const { status, body } = await notes();
      statuses.add(status);
      expect(await replacements()).toEqual([expect.stringContaining(`${file}.damaged`)]);
      expect(body).toEqual(before);
    });
    expect([...statuses].filter((status) => status !== 503)).toEqual([200]);
    expect((await drover.bus.log.read()).map(({ type }) => type)).not.toContain(
      'drover.fleet.frozen',
    );
  }

  it.each([
    ['cut by 3,000 bytes', () => truncateSync(file, statSync(file).size - 3000)],
    ['overwritten', () => writeFileSync(file, 'x'.repeat(5000))],
  ])('is made again, with an alert, when it was %s', async (_, damage) => {
    const before = (await notes()).body;

    await restartAfter(damage);

    await expectMadeAgain(before);
  });

  it('is a 503 with the cause when a row goes bad under a gateway, and is then made again', async () => {
    const before = (await notes()).body;
    const sql = `UPDATE drover_notes SET body = substr(body, 1, 50) WHERE id = 7`;
    const script = `new (require('sqlite3').Database)(process.argv[1]).exec(process.argv[2])`;
    execFileSync(process.execPath, ['-e', script, file, sql]);

    expect(await notes()).toMatchObject({
      status: 503,
      body: { error: expect.stringMatching(/read model cannot be read.*JSON/) },
    });

    await expectMadeAgain(before);
    await eventually(async () =>
      expect(await alerts('cleared')).toContainEqual(expect.stringMatching(/:unreadable.*JSON/)),
    );
  });

  it("is its owner's alone, also where an earlier release left it open to all", async () => {
    const files = ['', '-wal', '-shm'].map((suffix) => file + suffix);
    const modes = () => files.map((one) => statSync(one).mode & 0o777);
    expect(modes()).toEqual([0o600, 0o600, 0o600]);
    for (const one of files) chmodSync(one, 0o644);

    await drover.run(projector);

    expect(modes()).toEqual([0o600, 0o600, 0o600]);
    expect(existsSync(`${file}.damaged`)).toBe(false);
  });
});
