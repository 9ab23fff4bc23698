import { inPackage, readEnvFile } from '@drover/config';
import { execFile } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnWithWatchdog } from '../../../libs/runtime/src/local/programs';
import { programPath } from '../programs';
import { tempDir } from '../temp';

const bareEnv = (env) => ({ PATH: process.env.PATH, HOME: tempDir('home'), ...env });

/** Runs a program to its end, by default in the checkout. It inherits nothing but PATH. */
export const run = (program, args, { env = {}, cwd = inPackage() } = {}) =>
  promisify(execFile)(programPath(program), args, { cwd, env: bareEnv(env), maxBuffer: 2 ** 26 });

/** Starts a program that cannot outlive the test. */
export function launch(command, env = {}) {
  const cwd = tempDir('cwd');
  const logFile = join(cwd, 'log');
  const output = openSync(logFile, 'w');
  const program = spawnWithWatchdog(command, {
    cwd,
    env: bareEnv(env),
    output,
    orphanSignal: 'KILL',
  });
  closeSync(output);
  return {
    ...program,
    log: () => readFileSync(logFile, 'utf8'),
    stop(signal = 'KILL') {
      program.signal(signal);
      return program.exited;
    },
  };
}

/** The secrets of a new deployment, made as a user makes them. */
export async function newSecrets() {
  const file = join(tempDir(), '.env');
  await run('sh', ['infra/new-env.sh', file]);
  return { file, values: readEnvFile(file) };
}

/** docker-compose.yml, as Compose itself resolves it. */
export async function composeConfig(envFile, shell = {}, flags = []) {
  const args = ['--env-file', envFile, ...flags, 'config', '--format', 'json'];
  return JSON.parse((await run('docker-compose', args, { env: shell })).stdout);
}
