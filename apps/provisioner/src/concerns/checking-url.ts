import { messageOf } from '@drover/bus';
import { SECOND } from '@drover/fleet';
import { report, type Concern, type Ports } from '../ports';
import { Errand, monitorInterval } from './errand';

/** Often enough for several checks to fall within a worker's silence. */
const CHECKS_PER_TIMEOUT = 8;

/** Calls Drover as a worker would, so that the controller can tell a dead worker from a dead proxy. */
export class CheckingUrl implements Concern {
  private readonly errand: Errand;
  private isInDoubt = false;

  constructor(
    private readonly ports: Ports,
    private readonly url: string,
  ) {
    this.errand = new Errand('Checking DROVER_PUBLIC_URL', ports, () => {
      const timeout = ports.replica.fleet.settings.heartbeat_timeout_s * SECOND;
      return Math.min(
        monitorInterval(ports),
        timeout / CHECKS_PER_TIMEOUT,
        this.isInDoubt ? SECOND : Infinity,
      );
    });
  }

  async wake(): Promise<void> {
    const { ports, url } = this;
    await this.errand.ifDue(async () => {
      const outcome = await ports.gatewayAt(url).then(
        (gateway) => ({ gateway }),
        (error: unknown) => ({ failure: messageOf(error) }),
      );
      const check = { url: new URL(url).origin, ...outcome };
      this.isInDoubt = (await report(ports, 'market.url_check', check)).reply.again;
    });
  }
}
