import type { ReplyOf } from '@drover/api';
import { Bus, FleetReplica, nullIfUnavailable } from '@drover/bus';
import { SECOND, type Demand, type Offer } from '@drover/fleet';
import { RECENT_DEMAND, showsPrice, unmetObjective } from '@drover/planner';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';

/** The answer is worth more with no price than late. */
const SEARCH = { timeoutMs: 5 * SECOND };

@Controller()
export class ObjectiveController {
  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {}

  @Endpoint('objective')
  async objective(): Promise<ReplyOf<'objective'>> {
    const fleet = await this.replica.waitFor();
    const [readings, offers] = await Promise.all([
      this.readings(),
      fleet.instances.some(showsPrice) ? [] : this.offers(),
    ]);
    return { unmet: unmetObjective({ fleet, readings, offers, now: Date.now() }) };
  }

  private async readings(): Promise<Demand[]> {
    const readings: Demand[] = [];
    for await (const batch of this.bus.demand.scan({ since: Date.now() - RECENT_DEMAND })) {
      for (const { value } of batch) {
        // Only the latest list of provers counts, and a day of them is large.
        delete readings.at(-1)?.provers;
        readings.push({ ...value });
      }
    }
    return readings;
  }

  private async offers(): Promise<Offer[]> {
    const list = await this.bus.queries
      .ask('provisioner.offers', {}, SEARCH)
      .catch(nullIfUnavailable);
    return list?.status === 'listed' ? list.offers : [];
  }
}
