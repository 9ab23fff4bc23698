import { inPackage } from '@drover/config';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshEnv, runDrover } from '../../support/drover';
import { tempDir } from '../../support/temp';

describe('with Drover stopped', () => {
  it('a command says in one line what to do, having loaded no service', async () => {
    const spy = join(tempDir(), 'spy.js');
    writeFileSync(spy, "process.on('exit', () => console.log(Object.keys(require.cache).join()))");
    const env = await freshEnv({ NODE_OPTIONS: `--require ${JSON.stringify(spy)}` });
    const { code, stdout: loaded, stderr } = await runDrover(['status'], env);
    expect({ code, stderr }).toEqual({
      code: 3,
      stderr: `drover: Drover does not answer at ${env.DROVER_URL}. Start it with \`drover up\`, or set DROVER_URL.\n`,
    });
    expect(loaded).toContain('commander');
    // A bundle names each file that it holds.
    const bundle = readFileSync(inPackage('dist/apps/cli/src/commands/operate/index.js'), 'utf8');
    expect(
      /node_modules\/(@nestjs|nats|typeorm|sqlite3)\//.exec(loaded + bundle)?.[0],
    ).toBeUndefined();
  });

  it.each([
    [['kill'], 'Say what to kill'],
    [['kill', 'ab', '--all'], 'Say what to kill'],
    [['hold', 'ab', '--for', '2'], 'with its unit'],
    [['events', '--type', 'kiled'], 'There is no type "kiled"'],
  ])('%j is a usage error', async (args, words) => {
    expect(await runDrover(args, await freshEnv())).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
  });

  it('the help of a subcommand has an example', async () => {
    const { code, stdout } = await runDrover(['alerts', 'ack', '--help'], await freshEnv());
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringContaining('  drover alerts ack 3 4'),
    });
  });
});
