// Whether the settings allow the objective to be met at all, and the warm floor that would meet it.
// It replays recent demand against the quickest scaler that the boot time and the caps allow.
import {
  capacityOf,
  HOUR,
  instancesWhere,
  isBooting,
  isOwn,
  outsideProvers,
  SECOND,
  sum,
  toLaunch,
  type Demand,
  type Fleet,
  type Instant,
  type Offer,
  type Settings,
} from '@drover/fleet';
import { recentDemand } from './demand';
import { isOnTime, leastWarmRate } from './replay';
import { causeInWords, remedyInWords, type Cap, type WarmFloor } from './words';
import { typicalWorker, type Worker } from './worker';

const BUDGET_CAPS = ['max_dph', 'max_daily_usd', 'max_monthly_usd', 'max_instances'] as const;
const LONGEST_MONTH = 31;
const LAUNCH_CAP = 'max_launches_per_15m';
const CAPS: readonly Cap[] = [...BUDGET_CAPS, 'target_proofs_hr', LAUNCH_CAP];

interface Inputs {
  fleet: Fleet;
  /** The demand feed of the last `RECENT_DEMAND`, oldest first. */
  readings: readonly Demand[];
  /** They price a worker, unless one of the fleet's rentals does. */
  offers: readonly Offer[];
  now: Instant;
}

interface UnmetObjective {
  /** The settings that stand in its way. */
  binds: ('wait_slo_s' | Cap)[];
  floor: WarmFloor;
  cause: string;
  remedy: string;
}

/** Null if nothing in the settings keeps 95% of proofs from starting within `wait_slo_s`. */
export function unmetObjective({ fleet, readings, offers, now }: Inputs): UnmetObjective | null {
  const { settings } = fleet;
  const worker = typicalWorker(fleet, offers, now);
  // The first boot is about to replace the guess.
  if (!worker.is_boot_timed && fleet.instances.some(isBooting)) return null;
  const { arrivals: seen, notice } = recentDemand(readings, settings);
  // With no demand to go by, the objective has to hold for the first proof that comes.
  const arrivals = seen.length > 0 ? seen : [{ at: now, count: 1 }];
  const [wait, delay] = [settings.wait_slo_s * SECOND, Math.max(0, worker.boot - notice)];

  // Own machines count towards the floor and the target. Curio's other provers do not.
  const own = capacityOf(fleet, instancesWhere(fleet, isOwn)).capacity_proofs_hr;
  const outside = sum(outsideProvers(fleet, readings.at(-1) ?? null).map((one) => one.completed));
  const workersFor = (rate: number) => Math.ceil(Math.max(0, rate - own) / worker.rate - 1e-9);
  const rented = sum(seen.map(({ count }) => count)) / 24 - own - outside;
  const usual = Math.max(rented / worker.rate, workersFor(settings.min_proofs_hr));
  const limits = limitsOf(fleet, worker, { workersFor, usual });

  function isMetUnder(caps: readonly Cap[]): boolean {
    const most = Math.min(...caps.filter((cap) => cap !== LAUNCH_CAP).map((cap) => limits[cap]));
    const warm = Math.min(most, workersFor(settings.min_proofs_hr));
    return isOnTime(arrivals, wait, {
      warm: outside + own + warm * worker.rate,
      more: (most - warm) * worker.rate,
      step: (caps.includes(LAUNCH_CAP) ? limits[LAUNCH_CAP] : Infinity) * worker.rate,
      delay,
    });
  }
  if (isMetUnder(CAPS)) return null;

  const rate = Math.max(leastWarmRate(arrivals, wait) - outside, own + 1, Math.floor(worker.rate));
  const floor = priced(Math.ceil(rate), workersFor(Math.ceil(rate)), worker, settings);
  const isTooShort = wait <= delay;
  const caps = CAPS.filter((cap) =>
    isTooShort ? cap in floor.settings && limits[cap] < floor.workers : !isMetUnder([cap]),
  );
  return {
    binds: isTooShort ? ['wait_slo_s', ...caps] : caps,
    floor,
    cause: causeInWords(settings, worker, { isTooShort, caps, limits, floor }),
    remedy: remedyInWords(floor, seen.length > 0),
  };
}

/**
 * How many workers each cap allows: in all, or for the launch limit in each window. `usual` is the
 * mean number at work. A day's or a month's money that pays for those may also be spent in a burst.
 */
function limitsOf(
  fleet: Fleet,
  { dph }: Worker,
  { workersFor, usual }: { workersFor: (rate: number) => number; usual: number },
): Record<Cap, number> {
  const { settings } = fleet;
  const {
    max_dph,
    max_daily_usd,
    max_monthly_usd,
    max_instances,
    target_proofs_hr,
    min_proofs_hr,
  } = settings;
  const paidBy = (dollars: number) => (dph === null ? Infinity : Math.floor(dollars / dph + 1e-9));
  const paidOver = (dollars: number | null, hours: number) => {
    const isEnough = usual * hours * (dph ?? 0) <= (dollars ?? Infinity);
    return paidBy((dollars ?? Infinity) / (isEnough ? toLaunch(fleet).span / HOUR : hours));
  };
  // A new install has neither a budget nor a target, and its set-up steps say so already.
  const isNew = max_dph + target_proofs_hr + min_proofs_hr === 0;
  return {
    max_dph: isNew ? Infinity : paidBy(max_dph),
    max_daily_usd: paidOver(max_daily_usd, 24),
    max_monthly_usd: paidOver(max_monthly_usd, 24 * LONGEST_MONTH),
    max_instances: isNew ? Infinity : max_instances,
    // A target of zero leaves launching to the operator.
    target_proofs_hr: workersFor(Math.max(target_proofs_hr || Infinity, min_proofs_hr)),
    max_launches_per_15m: settings.max_launches_per_15m ?? Infinity,
  };
}

const roundedUp = (dollars: number): number => Math.ceil(100 * dollars - 1e-6) / 100;

function priced(min_proofs_hr: number, workers: number, worker: Worker, set: Settings): WarmFloor {
  const dph = worker.dph === null ? null : roundedUp(workers * worker.dph);
  const daily_usd = dph === null ? null : roundedUp(24 * dph);
  const needs = {
    max_dph: dph ?? 0,
    max_daily_usd: daily_usd ?? 0,
    max_monthly_usd: roundedUp(LONGEST_MONTH * (daily_usd ?? 0)),
    max_instances: workers,
  };
  const tooLow = BUDGET_CAPS.filter((cap) => (set[cap] ?? Infinity) < needs[cap]);
  const raises = Object.fromEntries(tooLow.map((cap) => [cap, needs[cap]]));
  return { workers, dph, daily_usd, settings: { min_proofs_hr, ...raises } };
}
