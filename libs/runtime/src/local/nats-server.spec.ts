import { acquireLock, inPackage } from '@drover/config';
import { buildSync } from 'esbuild';
import { connect } from 'nats';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { eventually } from '../../../../test/support/eventually';
import { isListening } from '../../../../test/support/ports';
import { describeWith, programPath } from '../../../../test/support/programs';
import { tempDir } from '../../../../test/support/temp';
import { startNatsServer } from './nats-server';

const portOf = (url: string) => Number(new URL(url).port);
const read = (folder: string, file: string) => readFileSync(join(folder, file), 'utf8');

function connectTo(url: string) {
  const { host, username, password } = new URL(url);
  return connect({ servers: host, user: username, pass: password, reconnect: false });
}

/** A parent in a process group of its own, as a shell would start it. */
async function startParent(dataDir: string) {
  const outfile = join(tempDir(), 'parent.js');
  const contents = `
    require('./nats-server').startNatsServer({ dataDir: process.argv[2] }).then(({ url }) => {
      process.on('SIGINT', () => console.log('interrupted'));
      console.log(url);
    });`;
  buildSync({
    stdin: { contents, resolveDir: __dirname },
    bundle: true,
    packages: 'external',
    platform: 'node',
    outfile,
  });
  // The bundle lies outside the package, so it would not find the server that set-up installed.
  const PATH = [dirname(programPath('nats-server')), process.env.PATH].join(delimiter);
  const parent = spawn(process.execPath, [outfile, dataDir], {
    detached: true,
    env: { PATH, NODE_PATH: inPackage('node_modules') },
  });
  const lines = createInterface(parent.stdout);
  const failed = text(parent.stderr).then((said) => Promise.reject(new Error(said)));
  const [url] = await Promise.race([once(lines, 'line'), failed]);
  return { parent, lines, url };
}

async function withPath(folders: string[], body: () => Promise<void>) {
  const path = process.env.PATH;
  process.env.PATH = [...folders, path].join(delimiter);
  await body().finally(() => (process.env.PATH = path));
}

describeWith('nats-server')("Drover's own nats-server", () => {
  it('admits only its generated credentials, which it keeps private', async () => {
    const dataDir = join(tempDir(), 'a "quoted" $folder');
    const server = await startNatsServer({ dataDir });

    const client = await connectTo(server.url);
    expect(client.info).toMatchObject({ jetstream: true, max_payload: 8 * 1024 * 1024 });
    await client.close();
    await expect(connect({ port: portOf(server.url) })).rejects.toThrow('Authorization');
    expect(statSync(join(dataDir, 'nats-server.conf')).mode & 0o777).toBe(0o600);
    expect(read(dataDir, 'nats-server.conf')).toContain('sync_interval: always');
    // A limit that followed the free space would keep the streams shut on a disk that is filling.
    expect(read(dataDir, 'nats-server.log')).toMatch(/Max Storage: +1000\.00 TB/);
    expect(statSync(join(dataDir, 'jetstream')).isDirectory()).toBe(true);

    await server.stop();
    expect(await isListening(portOf(server.url))).toBe(false);
  });

  it('refuses a release that can lose events, before it opens the store', async () => {
    const [bin, dataDir] = [tempDir(), tempDir()];
    const script = '#!/bin/sh\necho "nats-server: v2.10.21"';
    writeFileSync(join(bin, 'nats-server'), script, { mode: 0o755 });

    await withPath([bin], () =>
      expect(startNatsServer({ dataDir })).rejects.toThrow(/2\.10\.21 can lose.*Install/),
    );

    expect(readdirSync(dataDir)).toEqual([]);
  });

  it("fails with the server's own reason", async () => {
    const dataDir = tempDir();
    writeFileSync(join(dataDir, 'jetstream'), 'a file where the store belongs');
    await expect(startNatsServer({ dataDir })).rejects.toThrow(/did not start.*not a directory/);
  });

  it('follows a killed parent, and is back at once with its data', async () => {
    const dataDir = tempDir();
    const { parent, url } = await startParent(dataDir);
    const before = await connectTo(url);
    await (await before.jetstreamManager()).streams.add({ name: 'KEPT', subjects: ['kept'] });
    await before.jetstream().publish('kept');
    const oldPid = Number(read(dataDir, 'nats-server.pid'));

    parent.kill('SIGKILL');
    const server = await startNatsServer({ dataDir });

    await before.closed();
    await eventually(() => expect(() => process.kill(oldPid, 0)).toThrow('ESRCH'));
    const after = await connectTo(server.url);
    expect((await (await after.jetstreamManager()).streams.info('KEPT')).state.messages).toBe(1);
    await after.close();
    await server.stop();
  });

  it('holds its store against others for as long as it runs', async () => {
    const dataDir = tempDir();
    const lock = join(dataDir, 'nats-server.lock');
    const server = await startNatsServer({ dataDir });
    expect(await acquireLock(lock, 0)).toBeUndefined();
    await server.stop();
    closeSync(await acquireLock(lock, 10_000));
  });

  it('leaves Ctrl-C to its parent', async () => {
    const { parent, lines, url } = await startParent(tempDir());
    process.kill(-parent.pid, 'SIGINT');
    await once(lines, 'line');
    const client = await connectTo(url);
    await expect(client.flush()).resolves.toBeUndefined();
    parent.kill('SIGKILL');
    await client.closed();
  });

  it('comes back at the same URL after a crash', async () => {
    const [dataDir, warnings] = [tempDir(), []];
    const server = await startNatsServer({ dataDir, onWarning: (text) => warnings.push(text) });
    process.kill(Number(read(dataDir, 'nats-server.pid')), 'SIGKILL');
    await eventually(() => expect(warnings).toContain('nats-server is down. Restarting it.'));
    await (await eventually(() => connectTo(server.url))).close();
    await server.stop();
    expect(await isListening(portOf(server.url))).toBe(false);
  });
});
