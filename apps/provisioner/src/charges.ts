import { backOff, dateOf, daysToRead, MINUTE, SECOND } from '@drover/fleet';
import { report, type Ports } from './ports';
import { Repeater, type Task } from './task';

/** Each may become an event, and one command must not hold the controller up. */
const CHARGES_PER_COMMAND = 100;

/** Tells the controller what vast.ai has charged on each day whose charges may still change. */
export class ChargesTask implements Task {
  private readonly repeater: Repeater;

  constructor(private readonly ports: Ports) {
    this.repeater = new Repeater('Reading the charges', ports, (failures) => {
      const interval = ports.replica.fleet.settings.charges_interval_s * SECOND;
      return backOff(failures, Math.min(MINUTE, interval), interval) || interval;
    });
  }

  runDue(): Promise<unknown> {
    return this.repeater.ifDue(() => this.read());
  }

  private async read(): Promise<void> {
    const { marketplace, replica, now } = this.ports;
    for (const day of daysToRead(replica.fleet, now())) {
      const rest = await marketplace.charges(day);
      do {
        const charges = rest.splice(0, CHARGES_PER_COMMAND);
        const is_last = rest.length === 0;
        await report(this.ports, 'market.charges', { day: dateOf(day), charges, is_last });
      } while (rest.length > 0);
    }
  }
}
