import type { Machine } from './market';
import { exponential, seeded, type Random } from './random';
import { MAX_WORKERS, minRate, PARAMS_GB, type Scenario } from './scenario';

const LAUNCH_WINDOW_MIN = 15;
const COOLING_MIN = 1440;

export interface Worker {
  machine: Machine;
  /** The first minute in which it serves. */
  ready: number;
  dies: number;
}

export type Change = 'rented' | 'running' | 'too_slow' | 'failed' | 'released';

/** The rented workers of one replay. Totals are kept as it changes, so a quiet minute is free. */
export class SimulatedFleet {
  /** Each in the order of joining. */
  booting: Worker[] = [];
  running: Worker[] = [];
  /** Proofs per hour of the running workers. */
  rate = 0;
  dph = 0;
  traffic_usd = 0;
  launches = 0;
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

  get size(): number {
    return this.booting.length + this.running.length;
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

    const { booting } = this;
    let next = Infinity;
    this.booting = [];
    for (const worker of booting) {
      if (worker.ready <= minute) this.finishBoot(worker);
      else {
        this.booting.push(worker);
        next = Math.min(next, worker.ready);
      }
    }
    const mortal = this.scenario.lifetime_h === null ? [] : this.running;
    for (const worker of mortal.filter(({ dies }) => dies <= minute)) this.release(worker);
    for (const { dies } of mortal) next = Math.min(next, dies);
    this.nextEvent = next;
  }

  rent(machine: Machine): void {
    const ready = this.minute + 1 + machine.truth.boot_min;
    const worker = { machine, ready, dies: Infinity };
    this.booting.push(worker);
    this.freeFrom[machine.id] = Infinity;
    this.nextEvent = Math.min(this.nextEvent, ready);
    this.dph += machine.dph_total;
    this.traffic_usd += PARAMS_GB * (machine.inet_down_cost ?? 0);
    this.launches++;
    this.onChange?.('rented', worker, this.minute + 1);
    if (this.scenario.launch_limit !== null) this.recentLaunches.push(this.minute);
  }

  release(worker: Worker): void {
    const list = worker.ready > this.minute ? this.booting : this.running;
    list.splice(list.lastIndexOf(worker), 1);
    if (list === this.running)
      this.rate = list.length > 0 ? this.rate - worker.machine.truth.rate : 0;
    this.stopBilling(worker.machine, 0);
    this.onChange?.('released', worker, this.minute + 1);
  }

  /** Drops the newest, booting ones first, or rents the cheapest per hour. */
  resize(wanted: number): void {
    while (this.size > wanted) {
      const newest = this.booting.at(-1) ?? this.running.at(-1);
      if (newest) this.release(newest);
    }
    if (this.size >= wanted) return;
    const size = Math.min(wanted, MAX_WORKERS, this.size + this.launchesLeft);
    for (let machine; this.size < size && (machine = this.cheapestFree());) this.rent(machine);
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

  private finishBoot(worker: Worker): void {
    const { machine } = worker;
    const { lifetime_h, mixed_offers } = this.scenario;
    let outcome: Change = machine.truth.rate < minRate(this.scenario) ? 'too_slow' : 'running';
    if (this.random() < machine.truth.boot_failure) outcome = 'failed';
    this.onChange?.(outcome, worker, this.minute);
    // Identical machines never run out, so only a mixed market skips one that failed.
    if (outcome !== 'running') {
      this.stopBilling(machine, mixed_offers ? COOLING_MIN : 0);
      return;
    }

    if (lifetime_h !== null) worker.dies = this.minute + exponential(this.random, lifetime_h * 60);
    this.running.push(worker);
    this.rate += machine.truth.rate;
  }

  private stopBilling(machine: Machine, cooling: number): void {
    this.dph -= machine.dph_total;
    this.freeFrom[machine.id] = this.minute + cooling;
    this.searched.id = Math.min(this.searched.id, machine.id);
  }
}
