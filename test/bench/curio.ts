import { CurioReader, readArrivalHistory } from '@drover/demand';
import { Client } from 'pg';
import { ARRIVALS, RESULTS, WAITS } from '../../apps/demand/src/curio/history';
import { CORDONS, DETAILS, MACHINES } from '../../apps/demand/src/curio/machines';
import { MARKET_OPEN, PAID } from '../../apps/demand/src/curio/proof-market';
import { TASKS } from '../../apps/demand/src/curio/tasks';
import { UNPOSTED } from '../../apps/demand/src/curio/queue';
import { createCurio, seedDueIn } from '../support/curio';
import { startPostgres } from '../support/postgres';

const RUNS = 7;

const BASELINE = {
  about: 'baseline: arrivals with no bound on work_end',
  sql: `SELECT count(DISTINCT task_id) FROM harmony_task_history WHERE posted > now() - interval '1 hour'`,
};
const QUERIES = [
  ...[TASKS, MACHINES, CORDONS, DETAILS, ...Object.values(UNPOSTED)],
  ...[ARRIVALS, RESULTS, WAITS, MARKET_OPEN, PAID, BASELINE],
];

// A million attempts in 28 days, 600 proofs an hour among them, and a long queue.
const BUSY_CLUSTER = `
  INSERT INTO harmony_machines (host_and_port, cpu, ram, gpu)
  SELECT 'node:' || n, 32, 0, 1 FROM generate_series(1, 200) AS n;
  INSERT INTO harmony_machine_details SELECT id, 'C.' || id, 'PoRep' FROM harmony_machines;

  INSERT INTO harmony_task_history
    (task_id, name, posted, work_start, work_end, result, err, completed_by_host_and_port)
  SELECT 100000 + n, (ARRAY['PoRep', 'PSProve', 'SDR', 'TreeRC', 'Finalize'])[1 + n % 5],
         ended - interval '20 minutes', ended - interval '5 minutes', ended,
         n % 19 > 0, '', 'node:' || 1 + n % 199
  FROM generate_series(1, 1000000) AS n,
       LATERAL (SELECT now() - (1000000 - n) * interval '2.42 seconds' AS ended) AS times;

  INSERT INTO harmony_task (name, posted_time, owner_id, added_by)
  SELECT 'PoRep', now() - n * interval '1 second', CASE WHEN n <= 2000 THEN 1 + n % 200 END, 0
  FROM generate_series(1, 10000) AS n;
  INSERT INTO sectors_sdr_pipeline
    (sp_id, sector_number, reg_seal_proof, after_precommit_msg_success, seed_epoch)
  SELECT 1, n, 8, n % 2 = 0, ${seedDueIn(0)} + n % 150 FROM generate_series(1, 10000) AS n;
  INSERT INTO sectors_snap_pipeline (sp_id, sector_number, upgrade_proof, after_encode)
  SELECT 1, n, 3, n % 2 = 0 FROM generate_series(1, 2000) AS n;
  INSERT INTO proofshare_queue (service_id, obtained_at, request_cid, compute_done, submit_done)
  SELECT n, now() - n * interval '12 seconds', n, n > 8, n > 8 FROM generate_series(1, 14400) AS n`;

async function medianMs(work: () => Promise<unknown>, runs = RUNS): Promise<number> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const started = performance.now();
    await work();
    times.push(performance.now() - started);
  }
  return Number(times.sort((a, b) => a - b)[runs >> 1].toFixed(1));
}

async function main() {
  const postgres = await startPostgres();
  await (
    await createCurio(postgres.url)
  ).sql('ALTER TABLE harmony_task_history SET (autovacuum_enabled = off)');
  const client = new Client(postgres.url);
  await client.connect();
  console.error('Writing a million rows of history…');
  await client.query(`SET search_path = curio; ${BUSY_CLUSTER}`);

  const work: Record<string, () => Promise<unknown>> = {
    ...Object.fromEntries(QUERIES.map(({ about, sql }) => [about, () => client.query(sql)])),
    'a whole reading, with connecting': () => new CurioReader(postgres).read(),
    '28 days of arrivals': () => readArrivalHistory({ url: postgres.url, days: 28 }),
  };
  const table: Record<string, Record<string, number>> = {};
  async function measure(column: string) {
    for (const [name, run] of Object.entries(work)) {
      (table[name] ??= {})[column] = await medianMs(run, name.includes('28 days') ? 1 : RUNS);
    }
  }

  // Curio's YugabyteDB often has no statistics, so the plans must hold without them too.
  await measure('ms, no statistics');
  await client.query('ANALYZE');
  await measure('ms, analysed');
  console.table(table);

  await client.end();
  await postgres.stop();
}

void main();
