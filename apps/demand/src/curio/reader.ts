import type { Earnings } from '@drover/bus';
import { EMPTY_FLEET, rfc3339, type Demand, type Fleet, type Instant } from '@drover/fleet';
import { callersAmong, dispatchFigures, withCalls, type Dispatch } from './calls';
import { CurioDatabase, type CurioOptions } from './database';
import { ARRIVALS, RESULTS, WAITS } from './history';
import { readMachines } from './machines';
import { EARNINGS, MARKET_OPEN, PAID } from './proof-market';
import { provers, withUnrecorded } from './provers';
import { queueFigures, readQueue } from './queue';
import { retryCause } from './retry-cause';
import type { Snapshot } from './snapshot';
import { total } from './tasks';

const NO_DISPATCH: Dispatch = { mode: 'custom', figures: null };

/** Curio's demand for proofs. Rates cover the last hour, by the database's clock. */
export class CurioReader {
  private readonly database: CurioDatabase;

  constructor(options: CurioOptions) {
    this.database = new CurioDatabase(options);
  }

  /** Rejects when the queue's length is unknown. Lesser gaps are listed in `warnings`. */
  read(dispatch = NO_DISPATCH, signal?: AbortSignal, fleet = EMPTY_FLEET): Promise<Demand> {
    return this.database.read((snapshot) => readDemand(snapshot, dispatch, fleet), signal);
  }

  retryCause(requestId: string): Promise<string | null> {
    return this.database.read((snapshot) => retryCause(snapshot, requestId));
  }

  earnings(from: Instant, to: Instant): Promise<Earnings> {
    return this.database.read(async (snapshot) => {
      const [earned] = (await snapshot.rowsIfReadable(EARNINGS, [from, to].map(rfc3339))) ?? [];
      return earned ?? { unknown: snapshot.warnings.join(' ') };
    });
  }
}

async function readDemand(
  snapshot: Snapshot,
  { mode, figures }: Dispatch,
  fleet: Fleet,
): Promise<Demand> {
  const observed_at = rfc3339(Date.now());
  const machines = await readMachines(snapshot);
  const tables = await readQueue(snapshot, machines);
  const [posted] = (await snapshot.rowsIfReadable(ARRIVALS)) ?? [];
  const results = await snapshot.rowsIfReadable(RESULTS);
  const [waits] = (await snapshot.rowsIfReadable(WAITS)) ?? [];
  const [market] = (await snapshot.rowsIfPresent(MARKET_OPEN)) ?? [];
  const [paid] = (await snapshot.rowsIfReadable(PAID)) ?? [];

  const callers = figures ? callersAmong(machines ?? []) : [];
  const queue = figures ? withCalls(tables, callers, figures.calls) : tables;
  const arrivals_per_hr = posted ? posted.count + total(queue.due, 'arrived') : null;
  // Curio's own record of a wait ends when a node takes the task, and not with its loan.
  const wait_p95_s = (waits?.p95_s ?? NaN) + (figures?.wait_p95_s ?? 0);
  const shown = queueFigures(queue);
  // Without the results, every prover would seem to have done nothing.
  const nodes = results && provers(machines ?? [], results, tables.running, callers);
  return {
    observed_at,
    source: 'curio',
    ...shown,
    arrivals_per_hr,
    completions_per_hr: results && total(results, 'completed'),
    failures_per_hr: results ? total(results, 'failed') : undefined,
    wait_p95_s: Number.isNaN(wait_p95_s) ? undefined : Math.round(wait_p95_s),
    capped: market?.open ?? false,
    paid_completions_per_hr: paid?.count,
    own: {
      pending: shown.pending - (shown.by_type.PSProve?.pending ?? 0),
      completions_per_hr: total(results ?? [], 'own_completed'),
    },
    provers: nodes ? await withUnrecorded(snapshot, nodes, fleet) : undefined,
    dispatch: mode === 'dispatch' ? dispatchFigures(queue, figures, arrivals_per_hr) : undefined,
    warnings: snapshot.warnings,
  };
}

interface CurioCheck {
  ok: boolean;
  /** What the queue holds, or what to fix. */
  message: string;
  /** The figures that Drover will have to do without. */
  warnings: string[];
}

/** Reads Curio once, as the demand service would. Never rejects. */
export async function checkCurio(options: CurioOptions): Promise<CurioCheck> {
  try {
    const { pending, running, warnings = [] } = await new CurioReader(options).read();
    return { ok: true, message: `Proofs: ${pending} pending, ${running} running.`, warnings };
  } catch (error) {
    return { ok: false, message: (error as Error).message, warnings: [] };
  }
}
