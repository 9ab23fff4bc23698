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
  private phases: [Phase, ...Phase[]];

  constructor(
    readonly id: number,
    /** As it was when rented, since the price is fixed then. */
    readonly machine: Readonly<Machine>,
    readonly order: Order,
    readonly rented_at: Instant,
    /** Someone else made it, on the same account. */
    readonly is_stranger: boolean,
    speedup: number,
  ) {
    this.container_key = `container-key-${id}`;
    this.label = order.label;
    this.phases = expectedPhases(machine, rented_at, speedup);
  }

  get disk_dph(): number {
    return diskDph(this.machine, this.order.disk_gb);
  }

  get dph_total(): number {
    return this.machine.dph_base + this.disk_dph;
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

  print(...lines: string[]): void {
    this.log.push(...lines);
    this.log.splice(0, this.log.length - MAX_LOG_LINES);
  }

  /** Dollars charged so far, traffic included. */
  billAt(now: Instant): number {
    const dph = { nothing: 0, disk: this.disk_dph, everything: this.dph_total };
    const end = Math.min(now, this.gone_at);
    const traffic = this.traffic_gb * (this.machine.inet_down_cost ?? 0);
    return this.phases.reduce((bill, { from, status }, index) => {
      const until = Math.min(this.phases[index + 1]?.from ?? end, end);
      return bill + (dph[billedFor(status)] * Math.max(0, until - from)) / HOUR;
    }, traffic);
  }
}
