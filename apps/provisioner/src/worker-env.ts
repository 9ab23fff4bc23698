import { newInstanceToken, readEnvFile, SetupError, type Config } from '@drover/config';
import type { WorkerMode } from '@drover/fleet';
import { envProblem } from '@drover/marketplace';
import { randomUUID } from 'node:crypto';

/** The variables of one launched worker. They hold secrets, and go to the marketplace alone. */
export type WorkerEnv = (
  token: string,
  minRate: number,
  mode: WorkerMode,
) => Record<string, string>;

const SET_BY_DROVER = ['DROVER_WORKER_URL', 'DROVER_TOKEN', 'MIN_RATE', 'WORKER_MODE'];
const NEVER_FOR_HOSTS = ['VAST_API_KEY', 'DROVER_ADMIN_TOKEN', 'DROVER_OWN_TOKEN'] as const;
/** worker.sh leaves shorter values, which turn up in any text by chance. */
const SHORTEST_MASKED = 6;

/** All that a rental gets of the file in dispatch mode. docs/how-to/workers.md describes each. */
export const FOR_WORKER_SH = [
  ...['PARAMS', 'BENCH', 'PROVER', 'READY', 'STATUS'].map((step) => `WORKER_${step}_CMD`),
  ...['HEARTBEAT', 'RETRY', 'STABLE', 'READY_TIMEOUT', 'CUT_OFF', 'TICK'].map(
    (span) => `WORKER_${span}_S`,
  ),
  ...['WORKER_DIR', 'WORKER_MAX_FAILURES', 'WORKER_CGROUP_DIR', 'WORKER_MASK', 'VAST_URL'],
  ...['CUZK_ADDRESS', 'CUZK_STATUS_LISTEN', 'CUZK_BENCH_C1', 'CUZK_BENCH_C1_URL'],
  ...['FIL_PROOFS_PARAMETER_CACHE', 'IPFS_GATEWAY'],
];

/** Null if nothing can be launched. Throws a `SetupError` for what would fail every launch. */
export function workerEnvOf(config: Config): WorkerEnv | null {
  const { VAST_API_KEY, DROVER_PUBLIC_URL: url, DROVER_WORKER_ENV_FILE: path } = config;
  const variables = path === undefined ? {} : readVariables(path, config);
  if (VAST_API_KEY === undefined || url === undefined) return null;

  const documented = Object.entries(variables).filter(([name]) => FOR_WORKER_SH.includes(name));
  const workerEnv: WorkerEnv = (token, minRate, mode) => ({
    ...withMask(mode === 'custom' ? variables : Object.fromEntries(documented)),
    WORKER_MODE: mode,
    DROVER_WORKER_URL: url,
    DROVER_TOKEN: token,
    MIN_RATE: String(minRate),
  });
  const problem = envProblem(
    workerEnv(newInstanceToken(randomUUID()), Number.MAX_SAFE_INTEGER, 'custom'),
  );
  if (problem) {
    throw new SetupError(`Check DROVER_WORKER_ENV_FILE and DROVER_PUBLIC_URL: ${problem}.`);
  }
  return workerEnv;
}

/** Has worker.sh hide each one in its logs, since no name says whether a value is secret. */
function withMask({ WORKER_MASK: more = '', ...variables }: Record<string, string>) {
  const names = Object.entries(variables).flatMap(([name, value]) =>
    Buffer.byteLength(value) < SHORTEST_MASKED ? [] : name,
  );
  const lists: string[] = [];
  for (const name of new Set([...names, ...more.split(',').filter(Boolean)])) {
    const last = lists.pop();
    if (last === undefined) lists.push(name);
    else if (envProblem({ WORKER_MASK: `${last},${name}` })) lists.push(last, name);
    else lists.push(`${last},${name}`);
  }
  // vast.ai allows only short values, so a long list goes on in WORKER_MASK_2, and so on.
  const masks = lists.map(
    (list, at) => [at ? `WORKER_MASK_${at + 1}` : 'WORKER_MASK', list] as const,
  );
  return { ...variables, ...Object.fromEntries(masks) };
}

function readVariables(path: string, config: Config): Record<string, string> {
  const variables = readEnvFile(path);
  for (const [name, value] of Object.entries(variables)) {
    const problem = variableProblem(name, value, config);
    if (problem) throw new SetupError(`DROVER_WORKER_ENV_FILE (${path}) ${problem}.`);
  }
  return variables;
}

function variableProblem(name: string, value: string, config: Config): string | null {
  if (!/^\w+$/.test(name)) return `sets ${name}, which is no name for a shell's variable`;
  if (SET_BY_DROVER.includes(name)) return `sets ${name}, which Drover sets for each launch`;
  const leaked = NEVER_FOR_HOSTS.find((secret) => config[secret] === value);
  return leaked ? `would show ${leaked} to every host, as ${name}` : null;
}
