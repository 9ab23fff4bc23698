import type { Machine } from './market';
import { exponential, seeded, type Random } from './random';
import { MAX_WORKERS, minRate, type Scenario } from './scenario';
import { activityOf, newWorker, spell, type Kind, type State, type Worker } from './worker';

const LAUNCH_WINDOW_MIN = 15;
const COOLING_MIN = 1440;

export type Change =
  'rented' | 'running' | 'too_slow' | 'failed' | 'outbid' | 'resumed' | 'restarted' | 'released';

/** The rented workers of one replay. Totals are kept as it changes, so a quiet minute is free. */
export class SimulatedFleet {
  /** Every launch so far, in order. */
  readonly workers: Worker[] = [];
  /** Each in the order of joining. A bid that restarts is booting. */
  readonly booting: Worker[] = [];
  readonly running: Worker[] = [];
  readonly stopped: Worker[] = [];
  /** What they cost, and how many they are, by activity. */
  readonly dph = { booting: 0, restarting: 0, running: 0, stopped: 0 };
  private readonly counts = { booting: 0, restarting: 0, running: 0, stopped: 0 };
  /** Proofs per hour of the running workers. */
  rate = 0;
  /** Of the booting and running workers. */
  gpus = 0;
  bids = 0;
  traffic_usd = 0;
  onChange?: (change: Change, worker: Worker, minute: number) => void;

  private minute = 0;
  private nextEvent = Infinity;
  private recentLaunches: number[] = [];
  /** By machine id: the minute from which it can be rented. */
  private readonly freeFrom: Float64Array;
  /** Each machine before this id is rented or cooling, at least until this minute. */
  private searched = { id: 0, until: Infinity };
  private readonly random: Random;

  constructor(
    private readonly market: readonly Machine[],
    private readonly scenario: Scenario,
  ) {
    this.freeFrom = new Float64Array(market.length);
    this.random = seeded(scenario.seed);
  }

  /** Stopped workers included. */
  get size(): number {
    return this.booting.length + this.running.length + this.stopped.length;
  }

  get launchesLeft(): number {
    const recent = this.recentLaunches.filter((at) => at > this.minute - LAUNCH_WINDOW_MIN);
    this.recentLaunches = recent;
    return (this.scenario.launch_limit ?? Infinity) - recent.length;
  }

  offers(): Machine[] {
    return this.market.filter(({ id }) => (this.freeFrom[id] ?? 0) <= this.minute);
  }

  startMinute(minute: number): void {
    this.minute = minute;
    if (minute < this.nextEvent) return;

    for (const worker of this.stopped.filter(({ flips }) => flips <= minute)) this.resume(worker);
    for (const worker of this.booting.filter(({ ready }) => ready <= minute)) this.start(worker);
    let next = Infinity;
    if (this.scenario.lifetime_h !== null || this.bids + this.stopped.length > 0) {
      for (const worker of this.running.concat(this.booting, this.stopped)) {
        if (worker.dies <= minute) this.release(worker, minute - 1);
        else {
          if (worker.flips <= minute) this.outbid(worker);
          next = Math.min(next, worker.dies, worker.flips);
        }
      }
    }
    for (const { ready } of this.booting) next = Math.min(next, ready);
    this.nextEvent = next;
  }

  /** The machine, or else the cheapest per hour. Says whether there was one. */
  rent(kind: Kind, machine = this.cheapestFree()): boolean {
    if (!machine) return false;
    const worker = newWorker(this.workers.length, kind, machine, this.minute, this.scenario);
    this.workers.push(worker);
    this.join(worker, 'booting');
    this.freeFrom[machine.id] = Infinity;
    this.nextEvent = Math.min(this.nextEvent, worker.ready, worker.flips);
    this.traffic_usd += machine.truth.traffic_usd;
    this.onChange?.('rented', worker, this.minute + 1);
    if (this.scenario.launch_limit !== null) this.recentLaunches.push(this.minute);
    return true;
  }

  release(worker: Worker, lastMinute = this.minute): void {
    this.end(worker, lastMinute, 0);
    this.onChange?.('released', worker, lastMinute + 1);
  }

  /** Drops the newest, stopped and then booting ones first, or rents the cheapest per hour. */
  resize(wanted: number, kind: Kind): void {
    while (this.size > wanted) {
      const newest = this.stopped.at(-1) ?? this.booting.at(-1) ?? this.running.at(-1);
      if (newest) this.release(newest);
    }
    if (this.size >= wanted) return;
    const size = Math.min(wanted, MAX_WORKERS, this.size + this.launchesLeft);
    while (this.size < size && this.rent(kind));
  }

  private cheapestFree(): Machine | undefined {
    if (this.minute >= this.searched.until) this.searched = { id: 0, until: Infinity };
    const { searched, freeFrom } = this;
    for (; searched.id < freeFrom.length; searched.id++) {
      const from = freeFrom[searched.id] ?? 0;
      if (from <= this.minute) break;
      searched.until = Math.min(searched.until, from);
    }
    return this.market[searched.id];
  }

  private start(worker: Worker): void {
    if (worker.booted) this.onChange?.('restarted', worker, this.minute);
    else if (!this.finishBoot(worker)) return;
    this.leave(worker);
    worker.booted = true;
    this.join(worker, 'running');
  }

  /** Says whether it yields a worker. */
  private finishBoot(worker: Worker): boolean {
    const { truth } = worker.machine;
    const { lifetime_h, mixed_offers } = this.scenario;
    let outcome: Change = truth.rate < minRate(this.scenario) ? 'too_slow' : 'running';
    if (this.random() < truth.boot_failure) outcome = 'failed';
    this.onChange?.(outcome, worker, this.minute);
    // Identical machines never run out, so only a mixed market skips one that failed.
    if (outcome !== 'running') this.end(worker, this.minute - 1, mixed_offers ? COOLING_MIN : 0);
    else if (lifetime_h !== null) {
      worker.dies = this.minute + exponential(this.random, lifetime_h * 60);
    }
    return outcome === 'running';
  }

  private outbid(worker: Worker): void {
    this.leave(worker);
    this.join(worker, 'stopped');
    worker.outbid.push([this.minute, null]);
    worker.flips = this.minute + spell(worker, this.scenario.outbid_for_min);
    this.onChange?.('outbid', worker, this.minute);
  }

  private resume(worker: Worker): void {
    const { minute, scenario } = this;
    const [since] = worker.outbid.pop() ?? [minute];
    this.leave(worker);
    this.join(worker, 'booting');
    worker.outbid.push([since, minute]);
    worker.ready = minute + Math.max(scenario.restart_min, worker.ready - since);
    worker.flips = minute + spell(worker, 60 / scenario.evictions);
    this.onChange?.('resumed', worker, minute);
  }

  private end(worker: Worker, lastMinute: number, cooling: number): void {
    const { id } = worker.machine;
    this.leave(worker);
    worker.ended = lastMinute;
    this.freeFrom[id] = this.minute + cooling;
    this.searched.id = Math.min(this.searched.id, id);
  }

  private join(worker: Worker, state: State): void {
    worker.state = state;
    this[state].push(worker);
    this.count(worker, 1);
  }

  private leave(worker: Worker): void {
    const list = this[worker.state];
    if (list.at(-1) === worker) list.pop();
    else list.splice(list.indexOf(worker), 1);
    this.count(worker, -1);
  }

  private count(worker: Worker, sign: 1 | -1): void {
    const { state, kind, machine } = worker;
    const activity = activityOf(worker);
    const dph = state === 'stopped' ? machine.truth.disk_dph : worker.dph;
    // Rounding must not leave a rate or a price behind.
    const isLast = (this.counts[activity] += sign) === 0;
    this.dph[activity] = isLast ? 0 : this.dph[activity] + sign * dph;
    if (state === 'stopped') return;
    if (state === 'running') this.rate = isLast ? 0 : this.rate + sign * machine.truth.rate;
    if (kind === 'bid') this.bids += sign;
    this.gpus += sign * machine.num_gpus;
  }
}
