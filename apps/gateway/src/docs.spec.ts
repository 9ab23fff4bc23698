import { ROUTES } from '@drover/api';
import { Bus, subjectOf } from '@drover/bus';
import { inPackage } from '@drover/config';
import { EVENTS, fact } from '@drover/fleet';
import { execFile, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { startProductionNats } from '../../../test/support/production/nats';
import { newSecrets } from '../../../test/support/production/programs';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';

const page = (name) => readFileSync(inPackage('docs', name), 'utf8');
const missingFrom = (name, terms) => terms.filter((term) => !page(name).includes(`\`${term}\``));

it('lists every route', () => {
  const routes = Object.values(ROUTES).map(({ method, path }) => `${method} ${path}`);
  expect(missingFrom('api.md', routes)).toEqual([]);
});

it('lists every event', () => {
  const names = Object.keys(EVENTS).map((type) =>
    subjectOf({ type, subject: 'ID' }).replace('fleet.instance.ID.', ''),
  );
  expect(missingFrom('events.md', names)).toEqual([]);
});

describeWith('nats-server')('the example of a subscription', () => {
  let nats, bus, program;
  beforeAll(async () => {
    nats = await startProductionNats((await newSecrets()).values);
    bus = await Bus.connect({ url: nats.urlOf('controller'), name: 'controller' });
    await bus.createStreams();
  });
  afterAll(async () => {
    program?.kill();
    await bus.close();
    await nats.stop();
  });

  it('prints past and new kills, as the read-only user', async () => {
    const append = async (name, uuid, cause) =>
      bus.log.append(fact(`drover.instance.${name}`, uuid, { cause }), 0, await bus.log.head());
    await append('killed', 'a', 'manual');
    await append('killed', 'b', 'timeout');

    const [, source] = /```js\n(.*?)```/s.exec(page('events.md'));
    const { host, password } = new URL(nats.urlOf('subscriber').split(',')[0]);
    const settings = { NATS_SERVER: host, NATS_PASSWORD_SUBSCRIBER: password };
    program = spawn(process.execPath, ['-e', source], {
      cwd: inPackage(),
      env: { ...settings, AFTER: '1' },
    });
    let printed = '';
    for (const output of [program.stdout, program.stderr]) {
      output.on('data', (text) => (printed += text));
    }
    await eventually(() => expect(printed).toBe('2 b timeout\n'));
    await append('destroyed', 'b');
    await append('killed', 'c', 'unhealthy');
    await eventually(() => expect(printed).toBe('2 b timeout\n4 c unhealthy\n'));

    const env = { ...settings, AFTER: '2', AFTER_ID: 'an event that a restore undid' };
    await expect(
      promisify(execFile)(process.execPath, ['-e', source], { cwd: inPackage(), env }),
    ).rejects.toMatchObject({ stdout: 'This is a different log: it does not hold event 2.\n' });
    expect(nats.violations()).toEqual([]);
  });
});
