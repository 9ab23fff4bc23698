import { MINUTE, type Instant } from '@drover/fleet';
import type { Contract } from './contract';
import type { Machine } from './machine';

/** As a rival's price: on demand beats any bid. */
export const ON_DEMAND = Infinity;

/** Searches go on showing a bid for this long after it has stopped running. */
const ECHO_LASTS = 15 * MINUTE;

/** Who gets each machine's GPUs: a rental on demand, or else the highest bid that meets the floor. */
export class Auction {
  /** What other customers pay, by `machine_id`. */
  readonly rivals = new Map<number, number>();
  private readonly echoes = new Map<number, { bid: number; until: Instant }>();

  constructor(
    private readonly conditions: { readonly status_while_resuming: string },
    private readonly speedup: number,
  ) {}

  /** The least bid. A rival on demand does not show in it. */
  floorOf({ machine_id, min_bid }: Machine): number {
    const rival = this.rivals.get(machine_id) ?? 0;
    return Math.max(min_bid, rival === ON_DEMAND ? 0 : rival);
  }

  /** A search takes the account's own bid for the floor. */
  floorInSearch(machine: Machine, now: Instant): number {
    const echo = this.echoes.get(machine.machine_id);
    return Math.max(this.floorOf(machine), echo && now < echo.until ? echo.bid : 0);
  }

  /** Stops each bid that has lost, and starts each that leads again. Rentals come oldest first. */
  award(now: Instant, rentals: Contract[], hasCredit: boolean): void {
    for (const contract of rentals) {
      const { bid, machine } = contract;
      if (bid === null || !contract.wantsGpusAt(now)) continue;
      if (hasCredit && this.leads(contract, bid, rentals, now)) {
        contract.resume(now, this.conditions.status_while_resuming);
        this.echoes.set(machine.machine_id, { bid, until: now + ECHO_LASTS / this.speedup });
      } else {
        contract.evict(now);
      }
    }
  }

  private leads(contract: Contract, bid: number, rentals: Contract[], now: Instant): boolean {
    const { machine, id } = contract;
    const beats = (other: Contract) =>
      other.machine.machine_id === machine.machine_id &&
      other.wantsGpusAt(now) &&
      ((other.bid ?? ON_DEMAND) > bid || (other.bid === bid && other.id < id));
    const rival = this.rivals.get(machine.machine_id) ?? 0;
    return bid >= Math.max(machine.min_bid, rival) && !rentals.some(beats);
  }
}
