import { messageOf } from '@drover/bus';
import { instanceRenting, isDown, isLive, type Listing, type Rental } from '@drover/fleet';
import { MarketplaceError } from '@drover/marketplace';
import { report, type Ports } from './ports';
import { Repeater, monitorInterval, type Task } from './task';
import type { CreditTask } from './credit';

/** Tells the controller what the account holds, and looks up what a listing leaves in doubt. */
export class ListingTask implements Task {
  private readonly repeater: Repeater;
  private readonly beingLookedUp = new Set<number>();

  constructor(
    private readonly ports: Ports,
    private readonly credit: Pick<CreditTask, 'readNow'>,
  ) {
    this.repeater = new Repeater('Listing the rentals', ports, () => monitorInterval(ports));
  }

  async runDue(): Promise<void> {
    let inDoubt: number[] = [];
    await this.repeater.ifDue(async () => (inDoubt = await this.reportListing()));
    // Outside the repeater, so that a look-up that hangs does not delay the next listing.
    await Promise.all(inDoubt.map((vastId) => this.lookUp(vastId)));
  }

  private async reportListing(): Promise<number[]> {
    const listing = await this.list();
    if (listing.rentals.some((rental) => this.hasStopped(rental))) void this.credit.readNow();
    const [{ reply }] = await Promise.all([
      report(this.ports, 'market.listing', listing),
      this.ports.publish(listing).catch((error: unknown) => {
        this.ports.warn(`The listing was not published: ${messageOf(error)}`);
      }),
    ]);
    return reply.look_up;
  }

  private hasStopped(rental: Rental): boolean {
    const instance = instanceRenting(this.ports.replica.fleet, rental.vast_id);
    return instance !== undefined && isLive(instance) && isDown(instance, rental);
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
      const rental = await this.ports.marketplace.lookUp(vast_id);
      await report(this.ports, 'market.look_up', { vast_id, rental });
    } catch (error) {
      this.ports.warn(`Looking up rental ${vast_id} failed: ${messageOf(error)}`);
    } finally {
      this.beingLookedUp.delete(vast_id);
    }
  }
}
