import { inPackage } from '@drover/config';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { eventually } from './eventually';
import { freePort } from './ports';
import { MANY_WORKERS, SECRETS } from './services';
import { tempDir } from './temp';

/** The built `drover` command, as a process that inherits nothing but PATH. */
export function spawnDrover(args, env = {}, { cwd = tempDir('cwd'), input = '' } = {}) {
  const child = spawn(process.execPath, [inPackage('apps/cli/bin/drover.js'), ...args], {
    cwd,
    env: {
      PATH: process.env.PATH,
      HOME: cwd,
      TMPDIR: process.env.TEST_TEMP_ROOT,
      // The default is the real marketplace. Nothing listens here.
      VAST_URL: 'http://127.0.0.1:1',
      ...env,
    },
  });
  child.stdin.on('error', () => undefined).end(input);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));

  return {
    child,
    output,
    exited,
    /** The first match in its standard output. Fails with all that it said, if it ends first. */
    printed(pattern) {
      const match = () => pattern.exec(output.stdout);
      const ended = () => child.exitCode !== null || child.signalCode !== null;
      const absent = () => new Error(`No ${pattern} in:\n${output.stdout}\n${output.stderr}`);
      return eventually(
        () => {
          if (!match() && !ended()) throw absent();
        },
        { timeoutMs: 100_000 },
      ).then(async () => match() ?? (await exited, match()) ?? Promise.reject(absent()));
    },
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      child.kill('SIGCONT');
      return exited;
    },
  };
}

/** Runs a command to its end, and gives `{code, stdout, stderr}`. */
export const runDrover = (args, env = {}, options = {}) => spawnDrover(args, env, options).exited;

/** An environment with a new data folder, known tokens and free ports. */
export async function freshEnv(more = {}) {
  const [workers, operators] = [await freePort(), await freePort()];
  return {
    ...SECRETS,
    ...MANY_WORKERS,
    DROVER_DATA_DIR: tempDir('data'),
    DROVER_LISTEN: `127.0.0.1:${workers}`,
    DROVER_UI_LISTEN: `127.0.0.1:${operators}`,
    DROVER_PUBLIC_URL: `http://127.0.0.1:${workers}`,
    DROVER_URL: `http://127.0.0.1:${operators}`,
    ...more,
  };
}

/** Calls one port with one token: `await call('POST /register', {label})` is `{status, body}`. */
export const caller = (url, token) => async (route, body?) => {
  const [method, path] = route.split(' ');
  const response = await fetch(url + path, {
    method,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
  const isJson = response.headers.get('content-type')?.includes('json');
  return { status: response.status, body: await (isJson ? response.json() : response.text()) };
};

export const callersFor = (env) => ({
  operator: caller(env.DROVER_URL, env.DROVER_ADMIN_TOKEN),
  worker: caller(`http://${env.DROVER_LISTEN}`, env.DROVER_JOIN_TOKEN),
});

/** `drover up` or `drover demo`, ready for calls. Pass the same `env` again to restart it. */
export async function startDrover(env, args = ['up']) {
  const drover = spawnDrover(args, env);
  await drover.printed(/Sign in/);
  return { ...drover, ...callersFor(env), env };
}
