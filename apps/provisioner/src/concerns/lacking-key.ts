import { report, type Concern, type Ports } from '../ports';
import { Errand, monitorInterval } from './errand';

export const NO_KEY = 'VAST_API_KEY is not set.';

/** Says so in place of each listing, because a controller that restarts has forgotten it. */
export class LackingKey implements Concern {
  private readonly errand: Errand;

  constructor(private readonly ports: Omit<Ports, 'marketplace'>) {
    this.errand = new Errand('Reporting to the controller', ports, () => monitorInterval(ports));
  }

  wake(): Promise<void> {
    const trouble = { status: 'unconfigured', problem: NO_KEY } as const;
    return this.errand.ifDue(() => report(this.ports, 'market.trouble', trouble));
  }
}
