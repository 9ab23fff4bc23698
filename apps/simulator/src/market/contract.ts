import { diskDph, HOUR, SECOND, sum, type Instant, type Rental } from '@drover/fleet';
import type { Order } from '@drover/marketplace';
import type { Machine } from './machine';

export type Status = Pick<
  Rental,
  'actual_status' | 'intended_status' | 'cur_state' | 'next_state' | 'status_msg'
>;

interface Phase {
  from: Instant;
  status: Status;
}

const allocated = (actual_status: string | null, status_msg: string | null = null): Status => ({
  actual_status,
  intended_status: 'running',
  cur_state: 'running',
  next_state: 'running',
  status_msg,
});

export const STOPPED: Status = {
  actual_status: 'stopped',
  intended_status: 'stopped',
  cur_state: 'stopped',
  next_state: 'stopped',
  status_msg: null,
};

const EXITED: Status = { ...STOPPED, actual_status: 'exited' };

export const RUNNING = allocated('running', 'success, running');

/** The statuses that a rental of this machine goes through if nobody interferes. */
function expectedPhases(machine: Machine, start: Instant, speedup: number): [Phase, ...Phase[]] {
  const after = (span: number, status: Status): Phase => ({ from: start + span / speedup, status });
  const { pull_ms, fault } = machine;
  const faultAt = pull_ms + machine.params_ms + machine.bench_ms + machine.fault_after_ms;

  const phases = [after(pull_ms / 10, allocated('loading', '7d2a41c09be3: Pulling fs layer'))];
  if (fault === 'broken_pull') {
    phases.push(after(pull_ms / 2, allocated('loading', 'error pulling image: unexpected EOF')));
  } else if (fault !== 'never_boots') {
    phases.push(after(pull_ms, RUNNING));
  }
  if (fault === 'host_offline') phases.push(after(faultAt, allocated('offline')));
  if (fault === 'container_exit') phases.push(after(faultAt, allocated('exited')));

  return [after(0, allocated(null)), ...untilTheEnd(phases, machine)];
}

const endOf = ({ end_date }: Machine): Instant => (end_date ?? Infinity) * SECOND;

function untilTheEnd(phases: Phase[], machine: Machine): Phase[] {
  const end = endOf(machine);
  const ending = end < Infinity ? [{ from: end, status: EXITED }] : [];
  return [...phases.filter(({ from }) => from < end), ...ending];
}

/** Where it is unconfirmed whether a status bills the GPU, it does. */
function billedFor({ actual_status, cur_state }: Status): 'nothing' | 'disk' | 'everything' {
  switch (actual_status) {
    case 'offline':
      return 'nothing';
    case null:
    case 'created':
    case 'loading':
    case 'stopped':
      return 'disk';
    default:
      return cur_state === 'running' ? 'everything' : 'disk';
  }
}

/** Who ended a rental: the account's key, the container's own, or the host. */
export type Destroyer = 'account' | 'container' | 'host';

const MAX_LOG_LINES = 1000;

/** One rental as the marketplace knows it: the truth against which Drover is judged. */
export class Contract {
  readonly container_key: string;
  /** What the container has printed. */
  readonly log: string[] = [];
  label: string;
  /** Until when it bills. Infinity until it is destroyed. */
  gone_at: Instant = Infinity;
  destroyed_by: Destroyer | null = null;
  readonly downloads: { at: Instant; gb: number }[] = [];
  /** What was added to a day's charge afterwards, or taken off it, and when. */
  readonly corrections: { day: Instant; at: Instant; usd: number }[] = [];
  /** Dollars per hour for the GPUs. Null if it is on demand. */
  bid: number | null;
  /** How often it has got its GPUs back. Each time its container starts again, on the old disk. */
  resumptions = 0;
  /** The GPUs' price from each time on. */
  readonly prices: { from: Instant; dph: number }[];
  private phases: [Phase, ...Phase[]];
  /** While it is outbid: what was still to come, timed from the moment that it lost its GPUs. */
  private interrupted: Phase[] | null = null;

  constructor(
    readonly id: number,
    /** As it was when rented, but for `reprice`. */
    public machine: Readonly<Machine>,
    readonly order: Order,
    readonly rented_at: Instant,
    /** Someone else made it, on the same account. */
    readonly is_stranger: boolean,
    private readonly speedup: number,
  ) {
    this.container_key = `container-key-${id}`;
    this.label = order.label;
    this.bid = order.bid ?? null;
    this.prices = [{ from: rented_at, dph: this.dph_base }];
    this.phases = expectedPhases(machine, rented_at, speedup);
  }

  get disk_dph(): number {
    return diskDph(this.machine, this.order.disk_gb);
  }

  /** A bid pays what it offers, but never more than the on-demand price. */
  get dph_base(): number {
    return Math.min(this.bid ?? Infinity, this.machine.dph_base);
  }

  get dph_total(): number {
    return this.dph_base + this.disk_dph;
  }

  get traffic_gb(): number {
    return sum(this.downloads.map(({ gb }) => gb));
  }

  get isOutbid(): boolean {
    return this.interrupted !== null;
  }

  /** The most that its GPUs have cost an hour. */
  get dearest_dph(): number {
    return Math.max(...this.prices.map(({ dph }) => dph));
  }

  /** The same object for as long as the status lasts. */
  statusAt(now: Instant): Status {
    return (this.phases.findLast(({ from }) => from <= now) ?? this.phases[0]).status;
  }

  isRunningAt(now: Instant): boolean {
    return now < this.gone_at && this.statusAt(now).actual_status === 'running';
  }

  /** Whether it has the GPUs, or would take them if its bid led. */
  wantsGpusAt(now: Instant): boolean {
    const { cur_state, actual_status } = this.statusAt(now);
    if (now >= endOf(this.machine)) return false;
    return this.isOutbid || (cur_state === 'running' && actual_status !== 'offline');
  }

  /** Its processes are killed, and its disk stays. */
  evict(now: Instant): void {
    if (this.isOutbid) return;
    const status = this.statusAt(now);
    const toCome = [{ from: now, status }, ...this.phases.filter(({ from }) => from > now)];
    const neverStarted = status.actual_status === null || now === this.rented_at;
    this.setStatus(now, neverStarted ? { ...STOPPED, actual_status: null } : EXITED);
    this.interrupted = toCome.map((phase) => ({ ...phase, from: phase.from - now }));
  }

  resume(now: Instant, statusMeanwhile: string): void {
    if (!this.interrupted) return;
    const startsAt = now + this.machine.pull_ms / 10 / this.speedup;
    const toCome = this.interrupted.map((phase) => ({ ...phase, from: startsAt + phase.from }));
    this.setStatus(now, allocated(statusMeanwhile));
    this.phases.push(...untilTheEnd(toCome, this.machine));
    this.resumptions++;
  }

  /** Takes the place of whatever would have happened from now on, a resumption included. */
  setStatus(now: Instant, change: Partial<Status>): void {
    const status = { ...this.statusAt(now), ...change };
    const [first, ...later] = this.phases;
    this.interrupted = null;
    this.phases = [first, ...later.filter(({ from }) => from < now), { from: now, status }];
  }

  reprice(now: Instant, dph_base: number): void {
    this.machine = { ...this.machine, dph_base };
    this.prices.push({ from: now, dph: this.dph_base });
  }

  rebid(now: Instant, bid: number): void {
    this.bid = bid;
    this.prices.push({ from: now, dph: this.dph_base });
  }

  print(...lines: string[]): void {
    this.log.push(...lines);
    this.log.splice(0, this.log.length - MAX_LOG_LINES);
  }

  /** Dollars charged so far, traffic included. */
  billAt(now: Instant): number {
    const { rent, traffic } = this.usageBetween(0, now);
    return rent + traffic + sum(this.corrections.map(({ at, usd }) => (at <= now ? usd : 0)));
  }

  usageBetween(start: Instant, to: Instant): { rent: number; traffic: number } {
    const end = Math.min(to, this.gone_at);
    const rents = this.prices.map(({ from, dph }, index) =>
      this.rentBetween(
        Math.max(from, start),
        Math.min(this.prices[index + 1]?.from ?? end, end),
        dph,
      ),
    );
    const gb = sum(this.downloads.map(({ at, gb }) => (start < at && at <= to ? gb : 0)));
    return {
      rent: sum(rents) * this.machine.overcharge,
      traffic: gb * (this.machine.inet_down_cost ?? 0),
    };
  }

  private rentBetween(start: Instant, end: Instant, dph_base: number): number {
    const dph = { nothing: 0, disk: this.disk_dph, everything: dph_base + this.disk_dph };
    return this.phases.reduce((rent, { from, status }, index) => {
      const span = Math.min(this.phases[index + 1]?.from ?? end, end) - Math.max(from, start);
      return rent + (dph[billedFor(status)] * Math.max(0, span)) / HOUR;
    }, 0);
  }
}
