import {
  awaitsConfirmation,
  budgetOf,
  DAY,
  formatSpan,
  HOUR,
  instanceRenting,
  isHeld,
  isLive,
  isOurLaunch,
  isOutbid,
  MINUTE,
  rfc3339,
  SECOND,
  spentUnder,
  startOfDay,
  sum,
} from '@drover/fleet';
import type { Contract } from '@drover/simulator';
import type { Worker } from './worker';
import type { World } from './world';

export type Violation =
  | 'leaked rental'
  | 'double rental'
  | 'launch over budget'
  | 'stranger touched'
  | 'healthy worker killed'
  | 'record never ends'
  | 'wrong proof'
  | 'job left waiting'
  | 'claim believed'
  | 'machine blamed unjustly'
  | 'wrong bill';

/** A create may still be on its way for this long after the controller allowed it. */
const IN_FLIGHT = MINUTE;

/** Of its bill, what Drover knows of even if it has missed every rise in price and overcharge. */
const leastShare = ({ prices, dearest_dph, machine }: Contract): number =>
  Math.min(...prices.map(({ dph }) => dph)) / dearest_dph / (machine.overcharge ?? 1);

/** Holds Drover to the money rules by what really happens on the marketplace. */
export class MoneyChecker {
  failure: { violation: Violation; details: string } | null = null;
  /** The uuids and machines that a person or the agent has asked to end. */
  private readonly unwanted = new Set<string | number>();
  private readonly firstClockError = new Map<string, number>();
  private readonly labels = new Set<string>();
  private readonly worthless = new WeakMap<Worker, { since: number; why: string }>();
  /** Each set of caps, with when it was replaced. */
  private oldCaps = [];

  constructor(private readonly world: World) {}

  allowEnd(uuidOrMachine: string | number): void {
    this.unwanted.add(uuidOrMachine);
  }

  isStranger(id: number): boolean {
    const contract = this.world.market.find(this.world.now, id);
    return contract?.is_stranger === true && !this.world.workers.has(id);
  }

  watchCreate<T>(create: () => T): T {
    const { market, now } = this.world;
    const before = market.live(now);
    const outcome = create();
    const made = market.live(now).find((contract) => !before.includes(contract));
    if (!made) return outcome;
    this.world.count('rentals');
    if (made.bid !== null) this.world.count('rentals by bid');
    this.world.addWorker(made);

    const ours = before.filter((one) => !one.is_stranger);
    const sameOffer = ours.some(({ order }) => order.offer_id === made.order.offer_id);
    if (sameOffer || this.labels.has(made.label)) this.fail('double rental', made.label);
    this.labels.add(made.label);
    this.checkBudget([...ours, made], made);
    return outcome;
  }

  onDestroy(id: number): void {
    const { workers, controller } = this.world;
    if (this.isStranger(id)) return this.fail('stranger touched', `rental ${id}`);
    const worker = workers.get(id);
    const instance = instanceRenting(controller.fleet, id);
    if (worker && !worker.defect && instance && isLive(instance)) {
      this.fail('healthy worker killed', `rental ${id} was destroyed with no kill in the log`);
    }
  }

  onEvent({ type, subject, data }, before): void {
    const { now } = this.world;
    if (!this.firstClockError.has(subject))
      this.firstClockError.set(subject, this.world.clockError);
    if (type === 'drover.settings.changed') {
      this.oldCaps = [...this.recentCaps(), { ...before.settings, replaced_at: now }];
    }
    // A worker that is taken back was cordoned until now, so its hour to prove begins afresh.
    if (type === 'drover.instance.running' && this.workerOf(subject)?.defect === 'stuck') {
      this.worthless.delete(this.workerOf(subject));
    }
    if (/outbid|resumed|bid_/.test(type)) this.world.count(`bids: ${type.split('.').at(-1)}`);
    if (type === 'drover.instance.bid_changed' && data.bid > before.instances.get(subject).bid) {
      this.checkRaise(this.workerOf(subject)?.contract, data.bid);
    }
    if (data.actor === 'controller' && /^max_\w+_usd .* is running out$/.test(data.reason))
      this.checkStop(subject);
    if (type !== 'drover.instance.killed') return;
    this.world.count(`killed: ${data.cause}`);
    const worker = this.workerOf(subject);
    if (worker && !this.mayBeKilled(worker, data, before)) {
      this.fail('healthy worker killed', `${subject} on ${worker.contract.id}: ${data.reason}`);
    }
  }

  lookForLeaks(): void {
    const { now, faults, workers } = this.world;
    for (const worker of workers.values()) {
      this.checkCounted(worker);
      const why = this.whyWorthless(worker);
      const known = this.worthless.get(worker);
      if (!why) this.worthless.delete(worker);
      else if (known?.why !== why) this.worthless.set(worker, { since: now, why });
      else if (now - Math.max(known.since, faults.lastEnd) > this.timeToEnd(why)) {
        const age = formatSpan(now - known.since);
        this.fail('leaked rental', `${worker.contract.id} has been ${why} for ${age}`);
      }
    }
  }

  /** An hour without faults after the operator has killed everything. */
  checkNothingRemains(): void {
    const { market, controller, now } = this.world;
    const left = market.live(now).find(({ is_stranger }) => !is_stranger);
    if (left) this.fail('leaked rental', `${left.id} outlived the fleet`);
    // A worker that was started by hand may have joined since.
    const unended = controller.fleet.instances.find((one) => isOurLaunch(one) || !isLive(one));
    if (unended) this.fail('record never ends', `${unended.uuid} still counts against the budget`);
  }

  /** A bid can resume at any moment, so the caps must count its whole price all along. */
  private checkCounted({ uuid, contract }: Worker): void {
    const { controller, faults, now, tick } = this.world;
    const counted = controller.fleet.instances.get(uuid)?.dph ?? Infinity;
    const isSettled = now - faults.lastEnd > 10 * MINUTE + 3 * tick;
    if (contract.bid === null || !isSettled || counted >= contract.dph_total - 1e-6) return;
    this.fail('launch over budget', `bid ${contract.id} counts for only $${counted} an hour`);
  }

  /** The controller may stop a worker for a cap only if that would be spent within two hours. */
  private checkStop(uuid: string): void {
    const { controller, wall } = this.world;
    const { fleet } = controller;
    const soon = 2 * budgetOf(fleet, wall).total_dph;
    const isDue = (cap) =>
      spentUnder(cap, fleet, wall).most_usd + soon >= (fleet.settings[cap] ?? Infinity);
    this.world.count('stops for a cap');
    if (['max_daily_usd', 'max_monthly_usd'].some(isDue)) this.allowEnd(uuid);
  }

  private checkRaise(raised: Contract | undefined, bid: number): void {
    if (!raised) return;
    const ours = this.world.market.live(this.world.now).filter((one) => !one.is_stranger);
    this.checkBudget(ours, raised, Math.min(bid, raised.machine.dph_base) - raised.dph_base);
  }

  private checkBudget(rentals, latest: Contract, rise = 0): void {
    const { market, controller, now } = this.world;
    const dph = rise + sum(rentals.map((contract) => this.knownPrice(contract)));
    // The day is that of Drover's calendar, and the hours in it are true ones.
    const midnight = startOfDay(this.world.wall) - this.world.clockError;
    const rentToday = sum(
      market.rentals
        .filter((one) => !one.is_stranger)
        .map(
          (contract) => (contract.billAt(now) - contract.billAt(midnight)) * leastShare(contract),
        ),
    );
    const toDrain = Math.min(
      controller.fleet.settings.drain_timeout_s * SECOND,
      midnight + DAY - now,
    );
    const afterDrain = rentToday + ((this.knownPrice(latest) + rise) * toDrain) / HOUR;
    const allows = ({ max_dph, max_instances, max_daily_usd }) =>
      dph <= max_dph + 1e-6 &&
      rentals.length <= max_instances &&
      afterDrain <= (max_daily_usd ?? Infinity) + 1e-6;
    if ([controller.fleet.settings, ...this.recentCaps()].some(allows)) return;
    const spending = `$${dph.toFixed(2)} an hour, $${afterDrain.toFixed(2)} today after a drain`;
    this.fail('launch over budget', `${rentals.length} rentals, ${spending}`);
  }

  /** A host's rise counts once Drover has had time to see it. */
  private knownPrice({ prices, disk_dph, bid, dph_total }: Contract): number {
    if (bid !== null) return dph_total;
    const { now, tick, faults } = this.world;
    const seenUntil = now - IN_FLIGHT - 3 * tick;
    const seen =
      faults.lastEnd < seenUntil ? prices.findLastIndex(({ from }) => from < seenUntil) : 0;
    return disk_dph + Math.min(...prices.slice(Math.max(0, seen)).map(({ dph }) => dph));
  }

  private recentCaps() {
    return this.oldCaps.filter(({ replaced_at }) => this.world.now - replaced_at <= IN_FLIGHT);
  }

  private mayBeKilled(worker: Worker, { cause, fault }, fleet): boolean {
    const { now, tick } = this.world;
    const { machine_id, end_date } = worker.contract.machine;
    const { drain_timeout_s, heartbeat_timeout_s } = fleet.settings;
    if (worker.defect && worker.defect !== 'outbid') return true;
    if (worker.contract.bid !== null && this.mayBidEnd(worker, { cause, fault }, fleet))
      return true;
    if (cause === 'bad_host') return this.unwanted.has(machine_id);
    // A date can only be read by the clock that Drover had when it took the rental on.
    const today = now + (this.firstClockError.get(worker.uuid) ?? 0);
    if (worker.contract.isOutbid && today >= (end_date ?? Infinity) * SECOND) return true;
    if (cause === 'manual' || cause === 'scaled_down') {
      const contractEndsSoon = (end_date ?? Infinity) * SECOND - today <= drain_timeout_s * SECOND;
      return contractEndsSoon || this.unwanted.has(worker.uuid);
    }
    const { listed, launch, jobs } = fleet.instances.get(worker.uuid);
    // A rise before Drover first sees the rental cannot be told from one before the create.
    const rose = worker.contract.disk_dph + worker.contract.dearest_dph > launch?.max_dph;
    if (cause === 'launch_failed' && fault === null && !listed && rose) return true;
    // One whose own queue is empty is of no use to a fleet that dispatches, and is not to blame.
    if (fault === 'launch' && !jobs) {
      return fleet.settings.worker_mode === 'dispatch' && now - worker.provedAt >= HOUR - 2 * tick;
    }
    // What remains is silence, which counts only while Drover listens.
    if (this.isPartitionsFault(fleet)) return false;
    if (worker.isBooting) return worker.cutOffFor > 0;
    return worker.cutOffFor >= heartbeat_timeout_s * SECOND - 2 * tick;
  }

  /** Drover may be a listing behind a resumption, or more in a burst. */
  private mayBidEnd({ contract, uuid, outbidAt }: Worker, { cause, fault }, fleet): boolean {
    const { now, wall, tick, faults } = this.world;
    if (contract.isOutbid && (contract.machine.fault || fault === 'account')) return true;
    // If no listing could show it, its time is up all the same, and nobody is blamed.
    const isOverdue = now - contract.phases.at(-1).from >= fleet.settings.outbid_timeout_s * SECOND;
    if (contract.isOutbid && isOverdue && fault === null) return true;
    const { interrupted_at } = fleet.instances.get(uuid);
    const wasOutbid = contract.isOutbid || Math.max(outbidAt, faults.lastEnd) >= now - 2 * tick;
    const hasWaited = wall - interrupted_at >= fleet.settings.outbid_timeout_s * SECOND;
    return cause === 'scaled_down' && wasOutbid && hasWaited;
  }

  /** Nobody has got through for half a deadline, so a silence says nothing about a machine. */
  private isPartitionsFault({ settings }): boolean {
    const { now, partitionedUntil, workers } = this.world;
    const lastHeard = Math.max(...[...workers.values()].map(({ heardAt }) => heardAt));
    return now < partitionedUntil && now - lastHeard >= (settings.heartbeat_timeout_s * SECOND) / 2;
  }

  workerOf(uuid: string): Worker | undefined {
    return [...this.world.workers.values()].find((worker) => worker.uuid === uuid);
  }

  /** Why nobody should be paying for this rental, or null. */
  private whyWorthless(worker: Worker): string | null {
    const { controller, workers, now, wall } = this.world;
    const { fleet } = controller;
    const instance = fleet.instances.get(worker.uuid);
    // A freeze for silence must end by itself, in time for the rentals that wait for it.
    if (awaitsConfirmation(fleet) || worker.contract.is_stranger) return null;
    if (!instance || !isLive(instance)) return 'unwanted';
    if (isHeld(instance, wall)) return null;
    const { defect } = worker;
    // An empty account leaves no mark on a bid that has lost already.
    if (isOutbid(instance) && worker.contract.statusAt(now).cur_state === 'stopped')
      return 'outbid';
    // It passes the gate, and then counts for what it delivers.
    if (defect === 'slow' && worker.lies) return null;
    // These show only in jobs, which it may not be getting.
    if (instance.jobs && ['stuck', 'fails_jobs', 'forges'].includes(defect)) {
      return this.world.jobChecker.isKnownBad(worker) ? defect : null;
    }
    // With no jobs from Drover, only its own queue could tell.
    if (defect === 'fails_jobs' || defect === 'forges') return null;
    // A prover that does nothing cannot be told from an idle one, unless others are at work.
    if (defect === 'stuck' && ![...workers.values()].some((other) => other.isProving)) return null;
    return defect;
  }

  /** The time without faults that the rules need, at most, to end a rental that is worthless for this reason. */
  private timeToEnd(why: string): number {
    const { controller, tick } = this.world;
    const { register_timeout_s, heartbeat_timeout_s, monitor_interval_s } =
      controller.fleet.settings;
    const toDestroy = 5 * MINUTE + 4 * Math.max(tick, monitor_interval_s * SECOND);
    if (why === 'unwanted') return toDestroy;
    if (why === 'outbid') return toDestroy + controller.fleet.settings.outbid_timeout_s * SECOND;
    if (why === 'never_boots') return toDestroy + register_timeout_s * SECOND;
    // A slow machine has to boot first, and a stalled one is watched for an hour.
    if (why === 'slow' || why === 'stuck') return toDestroy + HOUR + 15 * MINUTE;
    return toDestroy + Math.max(15 * MINUTE, 2 * heartbeat_timeout_s * SECOND);
  }

  fail(violation: Violation, details: string): void {
    this.failure ??= { violation, details: `${details}, at ${rfc3339(this.world.now)}` };
  }
}
