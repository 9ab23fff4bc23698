import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { programPath } from '../../support/programs';
import { tempDir } from '../../support/temp';

const CHECKOUT = join(__dirname, '../../..');

export const lockfile = (version: string) =>
  JSON.stringify({
    packages: {
      '': {},
      'node_modules/a': { version },
    },
  });

export const natsServer = (version: string) => `#!/bin/sh\necho "nats-server: v${version}"\n`;

const NPM = `#!/bin/sh
[ -n "$npm_config_allow_scripts" ] && exit 1
case "$*" in *--ignore-scripts*) how=', without scripts' ;; esac
echo "npm $1$how\${npm_config_build_from_source:+, compiling $npm_config_build_from_source}" >> calls
[ -f npm-says ] && cat npm-says
[ -f npm-fails ] && exit 1
mkdir -p node_modules/.bin node_modules/jest/bin
cp package-lock.json node_modules/.package-lock.json
cp tools/nest node_modules/.bin
echo 'console.log("jest", ...process.argv.slice(2))' > node_modules/jest/bin/jest.js`;

const NEST = `#!/bin/sh
echo "nest $1" >> calls
mkdir -p dist
! grep -r broken libs`;

const DROVER = `
const args = process.argv.slice(2);
process.on('SIGTERM', () => process.exit(7));
if (args[0] === 'up') setInterval(() => {}, 1000);
console.log(JSON.stringify({ args, cwd: process.cwd() }));`;

/** The real set-up scripts in a tiny checkout, with fakes for npm, nest and drover. */
export function freshProject() {
  const root = tempDir('project');
  const path = (file: string) => join(root, file);
  function write(file: string, text = '') {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), text, { mode: 0o755 });
  }

  for (const file of ['infra/setup', 'package.json', 'tsconfig.json', 'nest-cli.json', '.swcrc']) {
    cpSync(join(CHECKOUT, file), path(file), { recursive: true });
  }
  write('package-lock.json', lockfile('1.0.0'));
  write('libs/a.ts');
  write('apps/cli/bin/drover.js', DROVER);
  write('tools/npm', NPM);
  write('tools/nest', NEST);
  write('tools/nats-server', natsServer('2.10.27'));
  for (const program of ['cat', 'cp', 'grep', 'gzip', 'mkdir', 'tar']) {
    symlinkSync(programPath(program), path(`tools/${program}`));
  }

  function launch(script: string, args: string[] = [], env = {}) {
    write('calls');
    const child = spawn(process.execPath, [`infra/setup/${script}.js`, ...args], {
      cwd: root,
      env: { PATH: path('tools'), ...env },
    });
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (text) => (output.stdout += text));
    child.stderr.on('data', (text) => (output.stderr += text));
    const result = once(child, 'close').then(([code]) => {
      const calls = readFileSync(path('calls'), 'utf8').split('\n').filter(Boolean);
      return { code, calls, ...output };
    });
    return { child, result };
  }

  return {
    path,
    write,
    launch,
    has: (file: string) => existsSync(path(file)),
    run: (...args: Parameters<typeof launch>) => launch(...args).result,
  };
}
