import { bidsToPlace } from '@drover/fleet';
import { CALL_GAPS } from '@drover/marketplace';
import { report, type Ports } from './ports';
import { retryPause, Repeater, type Task } from './task';

/** Places each bid that has been changed, one at a time and as far apart as vast.ai wants. */
export class BidTask implements Task {
  private readonly repeater: Repeater;
  private turns = 0;

  constructor(private readonly ports: Ports) {
    this.repeater = new Repeater('Changing a bid', ports, (failures) =>
      Math.max(CALL_GAPS.change_bid, retryPause(ports)(failures)),
    );
  }

  async runDue(): Promise<void> {
    if (bidsToPlace(this.ports.replica.fleet).length === 0) return;
    await this.repeater.ifDue(() => this.placeNext());
  }

  private async placeNext(): Promise<void> {
    const { marketplace, replica, isActive } = this.ports;
    // A replica that is behind may have missed a freeze, or a later bid.
    const due = bidsToPlace(await replica.waitFor());
    // In rotation, so that one that keeps failing holds up no other.
    const next = due[this.turns++ % due.length];
    if (!next || !isActive()) return;
    const { uuid, vast_id, bid } = next;
    const outcome = await marketplace.changeBid(vast_id, bid);
    await report(this.ports, 'market.bid_placed', { uuid, bid, outcome });
  }
}
