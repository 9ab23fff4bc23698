import { JOBS_PER_GPU } from '@drover/fleet';
import { SimulatedFleet } from './fleet';
import type { Machine } from './market';
import { MAX_WORKERS, WARM_UP_MIN, type Scenario } from './scenario';

/** What is left of a minute's arrivals below this is rounding error. */
const DUST = 1e-9;

/** What a policy sees at the end of a minute. */
export interface View {
  minute: number;
  arrived: number;
  served: number;
  queued: number;
  /** How long the oldest queued proof has waited, in minutes. */
  oldest_wait: number;
  /** How many workers' worth of work was done. */
  busy: number;
  /** The arrivals of the next minutes, as far as the notice goes. */
  upcoming: () => Float64Array;
  fleet: SimulatedFleet;
}

/**
 * Says how many workers it wants, stopped ones included, and gets on-demand ones.
 * It may first rent and release particular ones itself.
 */
export type Policy = (view: View) => number;

/** Where the money went, in dollars. */
export type Spend = Record<
  'working' | 'booting' | 'boot_traffic' | 'idle' | 'stopped_disks' | 'restarting',
  number
>;

export interface Score {
  cost_per_proof: number;
  over_floor: number;
  on_time: number;
  cost_usd: number;
  proofs: number;
  launches: number;
  spend: Spend;
  /** The most that were booting or running at once. */
  peak_workers: number;
  /** The open calls that keep so many GPUs busy: Curio's `MaxPending`. */
  max_pending: number;
}

export interface World {
  /** Proofs in each minute. */
  arrivals: Float64Array;
  scenario: Scenario;
  market: readonly Machine[];
}

/** What a fleet has done and cost since this was made. */
class Tally {
  proofs = 0;
  late = 0;
  peakWorkers = 0;
  peakGpus = 0;
  private readonly rent = { working: 0, booting: 0, idle: 0, stopped_disks: 0, restarting: 0 };
  private readonly before: { launches: number; traffic_usd: number };

  constructor(private readonly fleet: SimulatedFleet) {
    this.before = { launches: fleet.workers.length, traffic_usd: fleet.traffic_usd };
  }

  get launches(): number {
    return this.fleet.workers.length - this.before.launches;
  }

  get spend(): Spend {
    const { working, booting, ...rest } = this.rent;
    const boot_traffic = this.fleet.traffic_usd - this.before.traffic_usd;
    return { working, booting, boot_traffic, ...rest };
  }

  get cost_usd(): number {
    const { rent, fleet, before } = this;
    const traffic = fleet.traffic_usd - before.traffic_usd;
    return rent.working + rent.booting + rent.idle + rent.stopped_disks + rent.restarting + traffic;
  }

  addMinute(served: number): void {
    const { rent, fleet } = this;
    const used = served > 0 ? Math.min(1, (60 * served) / fleet.rate) : 0;
    this.proofs += served;
    rent.working += (fleet.dph.running * used) / 60;
    rent.idle += (fleet.dph.running * (1 - used)) / 60;
    rent.booting += fleet.dph.booting / 60;
    rent.restarting += fleet.dph.restarting / 60;
    rent.stopped_disks += fleet.dph.stopped / 60;
    this.peakWorkers = Math.max(this.peakWorkers, fleet.booting.length + fleet.running.length);
    this.peakGpus = Math.max(this.peakGpus, fleet.gpus);
  }
}

/** Whether a run is not worth finishing, by its figures since the warm-up. Overdue work is late. */
export type GivesUp = (late: number, proofs: number, cost_usd: number) => boolean;

/** A run that is given up counts the rest of its proofs as late. */
export function replay(world: World, policy: Policy, givesUp?: GivesUp): Score {
  const { arrivals, scenario, market } = world;
  const fleet = new SimulatedFleet(market, scenario);
  const view: View = {
    minute: 0,
    arrived: 0,
    served: 0,
    queued: 0,
    oldest_wait: 0,
    busy: 0,
    upcoming: () => arrivals.slice(view.minute + 1, view.minute + 1 + scenario.notice_min),
    fleet,
  };
  // The queue is the arrivals from minute `head` on, less the part of that minute already served.
  let [head, headServed, queued] = [0, 0, 0];
  /** What has passed its deadline, less what has been served. */
  let behind = 0;
  let tally = new Tally(fleet);

  for (let minute = 0; minute < arrivals.length; minute++) {
    if (minute === WARM_UP_MIN) tally = new Tally(fleet);
    if (minute > scenario.wait_slo_min) behind += arrivals[minute - scenario.wait_slo_min - 1] ?? 0;
    const late = tally.late + Math.max(0, behind);
    if (minute > WARM_UP_MIN && givesUp?.(late, tally.proofs, tally.cost_usd)) break;
    fleet.startMinute(minute);
    const arrived = arrivals[minute] ?? 0;
    const capacity = fleet.rate / 60;
    let served = 0;
    while (head <= minute) {
      const waiting = (arrivals[head] ?? 0) - headServed;
      const taken = Math.min(waiting, capacity - served);
      served += taken;
      headServed += taken;
      if (minute - head > scenario.wait_slo_min) tally.late += taken;
      if (waiting - taken > DUST) break;
      head++;
      headServed = 0;
    }
    queued = head > minute ? 0 : queued + arrived - served;
    behind -= served;
    tally.addMinute(served);

    view.minute = minute;
    view.arrived = arrived;
    view.served = served;
    view.queued = queued;
    view.oldest_wait = minute + 1 - head;
    view.busy = capacity > 0 ? (fleet.running.length * served) / capacity : 0;
    fleet.resize(Math.min(MAX_WORKERS, policy(view)), 'on_demand');
  }

  const overdue = arrivals.subarray(head, Math.max(head, arrivals.length - scenario.wait_slo_min));
  const stranded = overdue.length > 0 ? overdue.reduce((a, b) => a + b) - headServed : 0;
  const { cost_usd, proofs, late } = tally;
  const cost_per_proof = cost_usd / proofs;
  return {
    cost_per_proof,
    over_floor: cost_per_proof / (scenario.dph / scenario.worker_rate),
    on_time: proofs > 0 ? (proofs - late) / (proofs + stranded) : 0,
    cost_usd,
    proofs,
    launches: tally.launches,
    spend: tally.spend,
    peak_workers: tally.peakWorkers,
    max_pending: tally.peakGpus * JOBS_PER_GPU,
  };
}
