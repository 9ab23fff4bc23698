import { budgetOf } from '@drover/fleet';
import { report, type Ports } from './ports';
import { Repeater, monitorInterval, type Task } from './task';

const LISTINGS_PER_READING = 10;

/** Tells the controller how much money the account has left. */
export class CreditTask implements Task {
  private readonly repeater: Repeater;
  private nearlySpent = false;
  private isWanted = false;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(private readonly ports: Ports) {
    this.repeater = new Repeater('Reading the credit', ports, () => this.pause());
  }

  /** Resolves once a reading that began after this call has been reported, or has failed. */
  async readNow(): Promise<void> {
    await this.reading;
    this.isWanted = true;
    await this.runDue();
  }

  runDue(): Promise<unknown> {
    const { isDue } = this.repeater;
    const turn = this.repeater.ifDue(() => this.read());
    if (isDue) this.reading = turn;
    return this.reading;
  }

  private async read(): Promise<void> {
    const { marketplace, replica, now } = this.ports;
    this.isWanted = false;
    const usd = await marketplace.credit();
    const anHoursSpend = budgetOf(replica.fleet, now()).total_dph;
    this.nearlySpent = usd <= anHoursSpend;
    await report(this.ports, 'market.credit', { usd });
  }

  private pause(): number {
    if (this.isWanted) return 0;
    const awaitsTopUp = this.ports.replica.fleet.launches.last_failure?.fault === 'account';
    const listings = this.nearlySpent || awaitsTopUp ? 1 : LISTINGS_PER_READING;
    return listings * monitorInterval(this.ports);
  }
}
