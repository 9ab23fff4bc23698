import { budgetOf } from '@drover/fleet';
import { report, type Concern, type Ports } from '../ports';
import { Errand, monitorInterval } from './errand';

const LISTINGS_PER_READING = 10;

/** Tells the controller how much money the account has left. */
export class ReadingCredit implements Concern {
  private readonly errand: Errand;
  /** At zero every rental stops, and the controller must know why, or it blames the machines. */
  private nearlySpent = false;

  constructor(private readonly ports: Ports) {
    const listings = () => (this.nearlySpent ? 1 : LISTINGS_PER_READING);
    this.errand = new Errand(
      'Reading the credit',
      ports,
      () => listings() * monitorInterval(ports),
    );
  }

  wake(): Promise<void> {
    const { marketplace, replica, now } = this.ports;
    return this.errand.ifDue(async () => {
      const usd = await marketplace.credit();
      const anHoursSpend = budgetOf(replica.fleet, now()).total_dph;
      this.nearlySpent = usd <= anHoursSpend;
      await report(this.ports, 'market.credit', { usd });
    });
  }
}
