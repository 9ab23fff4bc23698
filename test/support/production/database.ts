import { spawnSync } from 'node:child_process';
import { query, startPostgres } from '../postgres';
import { run } from './programs';

/** PostgreSQL with the database and the roles that its container makes on its first start. */
export async function startProductionPostgres({ environment }) {
  const postgres = await startPostgres();
  await query(postgres.url, `CREATE DATABASE ${environment.POSTGRES_DB}`);
  const url = postgres.url.replace(/postgres$/, environment.POSTGRES_DB);
  const script = ['--set', 'ON_ERROR_STOP=1', '--file', 'infra/postgres/roles.sql'];
  await run('psql', [...script, url], { env: environment });

  /** Freezes this server's sessions, and gives the way to thaw them. */
  async function pause() {
    const sessions = await query(
      url,
      "SELECT pid FROM pg_stat_activity WHERE application_name = 'drover'",
    );
    const signalAll = (signal) => {
      // An idle session may have ended since.
      for (const { pid } of sessions) spawnSync('sh', ['-c', `kill -s ${signal} ${pid}`]);
    };
    signalAll('STOP');
    return () => signalAll('CONT');
  }
  return { ...postgres, url, address: `127.0.0.1:${postgres.port}`, pause };
}
