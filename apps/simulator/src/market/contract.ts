import { diskDph, HOUR, type Instant } from '@drover/fleet';
import type { Order } from '@drover/marketplace';
import type { Machine } from './machine';
import { billedFor, expectedPhases, type Phase, type Status } from './status';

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
  traffic_gb = 0;
  /** The GPUs' price from each time on. */
  readonly prices: { from: Instant; dph: number }[];
  private phases: [Phase, ...Phase[]];

  constructor(
    readonly id: number,
    /** As it was when rented, but for `reprice`. */
    public machine: Readonly<Machine>,
    readonly order: Order,
    readonly rented_at: Instant,
    /** Someone else made it, on the same account. */
    readonly is_stranger: boolean,
    speedup: number,
  ) {
    this.container_key = `container-key-${id}`;
    this.label = order.label;
    this.prices = [{ from: rented_at, dph: machine.dph_base }];
    this.phases = expectedPhases(machine, rented_at, speedup);
  }

  get disk_dph(): number {
    return diskDph(this.machine, this.order.disk_gb);
  }

  get dph_total(): number {
    return this.machine.dph_base + this.disk_dph;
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

  /** Takes the place of whatever would have happened from now on. */
  setStatus(now: Instant, change: Partial<Status>): void {
    const status = { ...this.statusAt(now), ...change };
    const [first, ...later] = this.phases;
    this.phases = [first, ...later.filter(({ from }) => from < now), { from: now, status }];
  }

  reprice(now: Instant, dph_base: number): void {
    this.machine = { ...this.machine, dph_base };
    this.prices.push({ from: now, dph: dph_base });
  }

  print(...lines: string[]): void {
    this.log.push(...lines);
    this.log.splice(0, this.log.length - MAX_LOG_LINES);
  }

  /** Dollars charged so far, traffic included. */
  billAt(now: Instant): number {
    const end = Math.min(now, this.gone_at);
    const traffic = this.traffic_gb * (this.machine.inet_down_cost ?? 0);
    return this.prices.reduce((bill, { from, dph }, index) => {
      const until = Math.min(this.prices[index + 1]?.from ?? end, end);
      return bill + this.rentBetween(from, until, dph);
    }, traffic);
  }

  private rentBetween(start: Instant, end: Instant, dph_base: number): number {
    const dph = { nothing: 0, disk: this.disk_dph, everything: dph_base + this.disk_dph };
    return this.phases.reduce((rent, { from, status }, index) => {
      const span = Math.min(this.phases[index + 1]?.from ?? end, end) - Math.max(from, start);
      return rent + (dph[billedFor(status)] * Math.max(0, span)) / HOUR;
    }, 0);
  }
}
