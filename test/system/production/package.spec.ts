import { inPackage } from '@drover/config';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { freshProject } from '../setup/project';
import { caller, freshEnv } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { describeWith, programPath } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { launch, run } from '../../support/production/programs';

const FILES = ['docker-compose.yml', 'nest-cli.json', '.gitignore'];
const STRAY_SECRETS = [
  'worker.env',
  '.env.bak',
  'infra/.env',
  'infra/worker/worker.env',
  'infra/worker/worker.env.old',
  'infra/one-box/drover-2026-03-02.jsonl.gz',
  'infra/kubernetes/tls.key',
];

/** What `npm install` would make of the package, without compiling sqlite3 again. */
async function installPacked() {
  // A copy without scripts, since packing would rebuild `dist` under the other tests.
  const { scripts, ...manifest } = JSON.parse(readFileSync(inPackage('package.json'), 'utf8'));
  expect(scripts).toHaveProperty('prepare');
  const folder = tempDir('package');
  for (const path of ['apps/cli/bin', 'dist', 'docs', 'infra', ...FILES]) {
    cpSync(inPackage(path), join(folder, 'checkout', path), { recursive: true });
  }
  for (const path of STRAY_SECRETS) writeFileSync(join(folder, 'checkout', path), '');
  writeFileSync(join(folder, 'checkout/package.json'), JSON.stringify(manifest));
  const { stdout } = await run('npm', ['pack', './checkout', '--offline', '--silent'], {
    cwd: folder,
  });
  await run('tar', ['-xzf', stdout.trim()], { cwd: folder });

  const root = join(folder, 'package');
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(root, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(inPackage('node_modules', name), link);
  }
  return { root, command: [process.execPath, join(root, manifest.bin.drover)] };
}

describeWith('nats-server', 'npm')('the package, outside the checkout', () => {
  let installed, drover;
  beforeAll(async () => (installed = await installPacked()));
  afterEach(() => drover?.stop('TERM'));

  it.each(['up', 'demo'])('runs drover %s, with the dashboard and worker.sh', async (name) => {
    const env = await freshEnv({
      PATH: `${dirname(programPath('nats-server'))}:${process.env.PATH}`,
    });
    drover = launch([...installed.command, name], { ...env, TMPDIR: tempDir() });
    await eventually(() => expect(drover.log()).toContain('Sign in'));
    const [operators, workers] = [env.DROVER_URL, env.DROVER_PUBLIC_URL].map((url) =>
      caller(url, env.DROVER_ADMIN_TOKEN),
    );

    const [, script] = /src="\.?\/?([^"]+)"/.exec((await operators('GET /')).body);
    expect((await operators(`GET /${script}`)).body.length).toBeGreaterThan(10_000);
    expect((await workers('GET /worker.sh')).body).toMatch(/^#!/);
    expect(await operators('GET /api/fleet')).toMatchObject({ status: 200 });
  });

  const isShipped = (path) => existsSync(join(installed.root, path));

  it('holds the docs, and every file for deployment that they name', () => {
    const pages = readdirSync(inPackage('docs'), { recursive: true }).filter((name) =>
      name.endsWith('.md'),
    );
    const named = pages.flatMap((page) => [
      `docs/${page}`,
      ...(readFileSync(inPackage('docs', page), 'utf8').match(
        /\binfra\/[\w./-]*\w|docker-compose\.yml/g,
      ) ?? []),
    ]);

    expect(named).toContain('infra/one-box/drover.service');
    // The user builds the prover, and puts it there.
    expect(named.filter((path) => !isShipped(path) && path !== 'infra/worker/cuzk')).toEqual([]);
  });

  it('holds no sources, and no secret that lay in the checkout', () => {
    expect(readdirSync(join(installed.root, 'apps/cli'))).toEqual(['bin']);
    expect(STRAY_SECRETS.filter(isShipped)).toEqual([]);
  });

  it('tries to get nats-server as set-up does, and else says how to', async () => {
    const env = { PATH: tempDir(), DROVER_NATS_RELEASES_URL: 'http://127.0.0.1:1' };

    drover = launch([...installed.command, 'demo'], env);
    await drover.exited;

    expect(drover.log()).toMatch(/Getting nats-server[^]*brew install nats-server/);
  });
});

describe("npm's prepare script, in a fresh checkout", () => {
  it.each([
    [{ npm_command: 'pack' }, ['npm ci', 'nest build']],
    [{ npm_command: 'install', npm_config_global: 'true' }, ['npm ci', 'nest build']],
    [{ npm_command: 'install', npm_config_allow_scripts: 'sqlite3' }, ['npm ci', 'nest build']],
    [
      { npm_command: 'install', _PACOTE_NO_PREPARE_: 'git+x' },
      ['npm ci, without scripts', 'nest build'],
    ],
    [{ npm_command: 'install', NODE_ENV: 'production' }, []],
    [{ npm_command: 'ci' }, []],
  ])('with %j runs %j', async (env, calls) => {
    expect(await freshProject().run('package', [], env)).toMatchObject({ code: 0, calls });
  });
});

describeWith('git')('git', () => {
  it('ignores secrets, backups and data folders', async () => {
    const data = ['admin-token', 'running.json', 'read-model.sqlite-wal', 'jetstream/1.blk'];
    const paths = [...STRAY_SECRETS, 'drover.backup', ...data.map((name) => `data/${name}`)];
    const cwd = tempDir();
    cpSync(inPackage('.gitignore'), join(cwd, '.gitignore'));
    await run('git', ['init'], { cwd });

    const { stdout } = await run('git', ['check-ignore', 'infra/demo.env', ...paths], { cwd });

    expect(stdout.trim().split('\n')).toEqual(paths);
  });
});
