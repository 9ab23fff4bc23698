import { ok } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { connect } from 'nats';
import { connectionOptions } from '../../libs/bus/src/connection';
import { startNatsServer } from '../../libs/runtime/src/local/nats-server';
import { freshEnv, runDrover, startDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { programPath } from '../support/programs';
import { namesOf } from './names';
import { fileOf } from './releases';

/** What must read the same in every later release, but for what that release adds. */
const lastingRoutes = (uuid) => [
  '/api/events?limit=1000',
  '/api/agent/thread?limit=1000',
  '/api/agent/runs/first',
  '/api/agent/runbook',
  '/api/agent/instructions',
  '/api/agent/actions',
  '/api/machine-notes',
  '/api/host-perf',
  '/bad-host',
  '/status',
  `/api/instance-logs/${uuid}`,
];

/** Runs the built Drover on the release's backup with one more worker, and keeps what it stored. */
export async function recordDataFolder(release: string, postgresUrl?: string) {
  const database = postgresUrl ? 'postgres' : 'sqlite';
  const save = (name, text) => writeFileSync(fileOf(release, name), gzipSync(text));
  const env = await freshEnv(postgresUrl ? { DROVER_DATABASE_URL: postgresUrl } : {});
  await runDrover(['restore', fileOf(release, 'backup.jsonl')], env);

  const drover = await startDrover(env);
  const uuid = await addWorker(drover);
  const answers = {};
  for (const path of lastingRoutes(uuid)) {
    answers[path] = (await drover.operator(`GET ${path}`)).body;
  }
  save(`${database}-answers.json`, JSON.stringify({ uuid, answers }));
  save('names.txt', (await namesOf(drover)).join('\n'));
  await drover.stop();

  await keepForEver(env.DROVER_DATA_DIR);
  // nats-server's own files name this machine's paths, and every start writes them anew.
  const archive = ['-c', '--exclude=nats-server.*', '--numeric-owner', '-C', env.DROVER_DATA_DIR];
  save(`${database}-data-folder.tar`, execFileSync('tar', [...archive, '.'], { maxBuffer: 1e8 }));
  if (postgresUrl) save('postgres.sql', dump(postgresUrl));
}

async function addWorker({ env, operator, worker }) {
  const { uuid } = (await worker('POST /register', { label: 'rig' })).body;
  await worker('POST /bench-done', { uuid, rate: 99 });
  await worker('POST /running', { uuid });
  await worker('POST /heartbeat', { uuid, prover_up: true, proofs_done: 3 });
  await fetch(`${env.DROVER_PUBLIC_URL}/api/log-push`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${env.DROVER_JOIN_TOKEN}`,
      'x-instance-uuid': uuid,
      'x-log-source': 'cuzk',
    },
    body: 'proof 3 is done\n',
  });
  await eventually(async () => {
    const { entries } = (await operator('GET /api/agent/thread?limit=1000')).body;
    ok(entries.some(({ text }) => text.includes(uuid) && text.includes('→ running')));
  });
  return uuid;
}

/** Or the thread and the logs would expire from the recording as it ages. */
async function keepForEver(dataDir: string) {
  const server = await startNatsServer({ dataDir });
  const connection = await connect(connectionOptions(server.url, 'test'));
  const { streams } = await connection.jetstreamManager();
  for await (const name of streams.names()) {
    if (name !== 'LEASES') await streams.update(name, { max_age: 0 });
  }
  await connection.close();
  await server.stop();
}

/** Plain SQL, without the lines that only psql understands. */
function dump(url: string) {
  const program = join(dirname(realpathSync(programPath('postgres'))), 'pg_dump');
  const sql = execFileSync(program, ['--inserts', '--no-owner', url], { encoding: 'utf8' });
  return sql.replace(/^\\(un)?restrict .*$/gm, '');
}
