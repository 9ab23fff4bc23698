import { rfc3339, type Demand } from '@drover/fleet';
import { CurioDatabase, type CurioOptions } from './database';
import { ARRIVALS, RESULTS, WAITS } from './history';
import { readMachines } from './machines';
import { MARKET_OPEN, PAID } from './market';
import { provers } from './provers';
import { queueFigures, readQueue } from './queue';
import type { Snapshot } from './snapshot';
import { total } from './total';

/** Curio's demand for proofs. Rates cover the last hour, by the database's clock. */
export class CurioReader {
  private readonly database: CurioDatabase;

  constructor(options: CurioOptions) {
    this.database = new CurioDatabase(options);
  }

  /** Rejects when the queue's length is unknown. Lesser gaps are listed in `warnings`. */
  read(signal?: AbortSignal): Promise<Demand> {
    return this.database.read(readDemand, signal);
  }
}

async function readDemand(snapshot: Snapshot): Promise<Demand> {
  const observed_at = rfc3339(Date.now());
  const machines = await readMachines(snapshot);
  const queue = await readQueue(snapshot, machines);
  const [posted] = (await snapshot.rowsIfReadable(ARRIVALS)) ?? [];
  const results = await snapshot.rowsIfReadable(RESULTS);
  const [waits] = (await snapshot.rowsIfReadable(WAITS)) ?? [];
  const [market] = (await snapshot.rowsIfPresent(MARKET_OPEN)) ?? [];
  const [paid] = (await snapshot.rowsIfReadable(PAID)) ?? [];

  return {
    observed_at,
    source: 'curio',
    ...queueFigures(queue),
    arrivals_per_hr: posted ? posted.count + total(queue.due, 'arrived') : null,
    completions_per_hr: results && total(results, 'completed'),
    failures_per_hr: results ? total(results, 'failed') : undefined,
    wait_p95_s: waits && waits.p95_s !== null ? Math.round(waits.p95_s) : undefined,
    capped: market?.open ?? false,
    paid_completions_per_hr: paid?.count,
    // Without the results, every prover would seem to have done nothing.
    provers: results ? provers(machines ?? [], results, queue.running) : undefined,
    warnings: snapshot.warnings,
  };
}
