import { budgetOf } from '@drover/fleet';
import { report, type Concern, type Ports } from '../ports';
import { Errand, monitorInterval } from './errand';

const LISTINGS_PER_READING = 10;

/** Tells the controller how much money the account has left. */
export class ReadingCredit implements Concern {
  private readonly errand: Errand;
  private nearlySpent = false;
  private isWanted = false;

  constructor(private readonly ports: Ports) {
    this.errand = new Errand('Reading the credit', ports, () => this.pause());
  }

  /** At zero every rental stops, and the controller must know why, or it blames the machines. */
  readNow(): Promise<void> {
    this.isWanted = true;
    return this.wake();
  }

  wake(): Promise<void> {
    const { marketplace, replica, now } = this.ports;
    return this.errand.ifDue(async () => {
      this.isWanted = false;
      const usd = await marketplace.credit();
      const anHoursSpend = budgetOf(replica.fleet, now()).total_dph;
      this.nearlySpent = usd <= anHoursSpend;
      await report(this.ports, 'market.credit', { usd });
    });
  }

  private pause(): number {
    if (this.isWanted) return 0;
    const awaitsTopUp = this.ports.replica.fleet.launches.last_failure?.fault === 'account';
    const listings = this.nearlySpent || awaitsTopUp ? 1 : LISTINGS_PER_READING;
    return listings * monitorInterval(this.ports);
  }
}
