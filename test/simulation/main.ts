import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { faultsOf, simulateMonth } from './month';
import { DAYS_PER_FLEET, failureOf, simulate } from './simulate';

const USAGE = 'Usage: npm run simulate -- [--days N | --months N] [--from SEED] | --seed SEED';

async function main(): Promise<boolean> {
  const option = { type: 'string' } as const;
  const { values } = parseArgs({
    options: { days: option, months: option, from: option, seed: option },
  });
  if (!Object.values(values).every((value) => /^[1-9]\d*$/.test(value))) throw new Error(USAGE);
  if (values.months) return runMonths(Number(values.from ?? 1), Number(values.months));
  return values.seed
    ? replay(Number(values.seed))
    : runMany(Number(values.from ?? 1), Math.ceil(Number(values.days ?? 1000) / DAYS_PER_FLEET));
}

/** Prints one fleet's log, up to the violation if there is one. */
async function replay(seed: number): Promise<boolean> {
  const { controller, checker } = await simulate(seed);
  for (const { time, type, subject, data } of controller.log) {
    console.log(time, type, subject, data.rental?.vast_id ?? data.reason ?? data.key ?? '');
  }
  console.log(checker.failure ? failureOf(seed, checker.failure) : `Seed ${seed}: no violation.`);
  return !checker.failure;
}

/** Odd seeds have honest hosts only. */
async function runMonths(firstSeed: number, months: number): Promise<boolean> {
  const [rows, faults] = [{}, []];
  for (let seed = firstSeed; seed < firstSeed + months; seed++) {
    const month = await simulateMonth(seed, { dishonest: seed % 2 ? 0 : 0.3 });
    const { marketplace_usd, billed_usd, error, passed, dearest_day, alerts, tally } = month;
    const shown = (figure: number) => Number(figure.toFixed(3));
    rows[seed] = {
      rentals: tally.rentals,
      marketplace: shown(marketplace_usd),
      billed: shown(billed_usd),
      'estimate, % off': shown(100 * error),
      'dearest day': shown(dearest_day),
      'caps passed': passed.length,
      'most of a bound': shown(
        Math.max(0, ...passed.map(({ usd, cap, bound }) => (usd - cap) / bound)),
      ),
      overcharges: alerts.true,
    };
    faults.push(...faultsOf(month).map((fault) => `Seed ${seed}: ${fault}.`));
  }
  console.table(rows);
  console.log(faults.join('\n') || 'No fault.');
  return faults.length === 0;
}

async function runMany(firstSeed: number, fleets: number): Promise<boolean> {
  const seeds = Array.from({ length: fleets }, (_, index) => firstSeed + index);
  const total: Record<string, number> = {};
  let [failures, cpuSeconds] = [0, 0];

  async function runInOneProcess(): Promise<void> {
    const child = fork(join(__dirname, 'fleet-runner.ts'));
    child.on('exit', (code) => code && process.exit(code));
    for (let seed; (seed = seeds.shift());) {
      child.send(seed);
      const [{ failure, tally, cpu_s }] = await once(child, 'message');
      for (const what of Object.keys(tally)) total[what] = (total[what] ?? 0) + tally[what];
      cpuSeconds += cpu_s;
      if (failure) console.log(failureOf(seed, failure));
      if (failure) failures++;
    }
    child.disconnect();
  }
  await Promise.all(Array.from({ length: availableParallelism() }, runInOneProcess));

  for (const what of Object.keys(total).sort()) {
    console.log(total[what].toLocaleString('en').padStart(10), what);
  }
  const took = `${Math.round(process.uptime())} s (${Math.round(cpuSeconds)} s of processor time)`;
  console.log(
    `${fleets * DAYS_PER_FLEET} fleet-days in ${took}: ${failures} of ${fleets} fleets failed.`,
  );
  return failures === 0;
}

main().then(
  (passed) => (process.exitCode = passed ? 0 : 1),
  (error) => {
    console.error(
      error.code?.startsWith('ERR_PARSE_ARGS') || error.message === USAGE ? USAGE : error,
    );
    process.exitCode = 2;
  },
);
