import { messageOf } from '@drover/bus';
import {
  instanceRenting,
  instancesWhere,
  isBid,
  isDown,
  isLive,
  isOutbid,
  SECOND,
  type Listing,
  type Rental,
} from '@drover/fleet';
import { LISTING_PAGE_SIZE, MarketplaceError } from '@drover/marketplace';
import { report, type Ports } from './ports';
import { Repeater, monitorInterval, type Task } from './task';
import type { CreditTask } from './credit';

/** Only a listing shows that a bid has lost, and its jobs wait until one does. */
const PAUSE_PER_PAGE_WITH_BIDS = 10 * SECOND;

/** Tells the controller what the account holds, and looks up what a listing leaves in doubt. */
export class ListingTask implements Task {
  private readonly repeater: Repeater;
  private readonly beingLookedUp = new Set<number>();
  private pages = 1;

  constructor(
    private readonly ports: Ports,
    private readonly credit: Pick<CreditTask, 'readNow'>,
  ) {
    this.repeater = new Repeater('Listing the rentals', ports, () => this.pause());
  }

  async runDue(): Promise<void> {
    let inDoubt: number[] = [];
    await this.repeater.ifDue(async () => (inDoubt = await this.reportListing()));
    // Outside the repeater, so that a look-up that hangs does not delay the next listing.
    await Promise.all(inDoubt.map((vastId) => this.lookUp(vastId)));
  }

  private pause(): number {
    const canLose = instancesWhere(
      this.ports.replica.fleet,
      (one) => isBid(one) && isLive(one) && !isOutbid(one),
    );
    const withBids = canLose.length > 0 ? this.pages * PAUSE_PER_PAGE_WITH_BIDS : Infinity;
    return Math.min(monitorInterval(this.ports), withBids);
  }

  private async reportListing(): Promise<number[]> {
    const listing = await this.list();
    this.pages = Math.ceil(listing.rentals.length / LISTING_PAGE_SIZE) || 1;
    await this.readCreditIfStopped(listing.rentals);
    const [{ reply }] = await Promise.all([
      report(this.ports, 'market.listing', listing),
      this.ports.publish(listing).catch((error: unknown) => {
        this.ports.warn(`The listing was not published: ${messageOf(error)}`);
      }),
    ]);
    return reply.look_up;
  }

  /** An empty account stops rentals just as a lost bid or a bad host does. The credit tells which. */
  private async readCreditIfStopped(rentals: Rental[]): Promise<void> {
    const hasStopped = (rental: Rental) => {
      const instance = instanceRenting(this.ports.replica.fleet, rental.vast_id);
      return instance && isLive(instance) && !isOutbid(instance) && isDown(instance, rental);
    };
    if (rentals.some(hasStopped)) await this.credit.readNow();
  }

  private async list(): Promise<Listing> {
    const { marketplace, now, monotonic } = this.ports;
    const began = monotonic();
    try {
      const rentals = await marketplace.list();
      return { started_at: now() - (monotonic() - began), rentals };
    } catch (error) {
      await report(this.ports, 'market.trouble', {
        status: 'unreadable',
        problem: messageOf(error),
        key_rejected: error instanceof MarketplaceError && error.kind === 'key_rejected',
      });
      throw error;
    }
  }

  /** An error is never an answer. The next listing asks again. */
  private async lookUp(vast_id: number): Promise<void> {
    if (this.beingLookedUp.has(vast_id)) return;
    this.beingLookedUp.add(vast_id);
    try {
      const was_listed = instanceRenting(this.ports.replica.fleet, vast_id)?.listed ?? false;
      const rental = await this.ports.marketplace.lookUp(vast_id);
      if (rental) await this.readCreditIfStopped([rental]);
      await report(this.ports, 'market.look_up', { vast_id, rental, was_listed });
    } catch (error) {
      this.ports.warn(`Looking up rental ${vast_id} failed: ${messageOf(error)}`);
    } finally {
      this.beingLookedUp.delete(vast_id);
    }
  }
}
