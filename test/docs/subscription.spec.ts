import { Bus } from '@drover/bus';
import { inPackage } from '@drover/config';
import { newEvent } from '@drover/fleet';
import { execFile, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { startProductionNats } from '../support/production/nats';
import { newSecrets } from '../support/production/programs';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';

const page = readFileSync(inPackage('docs/reference/events.md'), 'utf8');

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
      bus.log.append(newEvent(`drover.instance.${name}`, uuid, { cause }), 0, await bus.log.head());
    await append('killed', 'a', 'manual');
    await append('killed', 'b', 'timeout');

    const [, source] = /```js\n(.*?)```/s.exec(page);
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
