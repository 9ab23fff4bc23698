import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Orders } from '../orders';
import { NO_MARKET, Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { comparisonOf } from './comparison';
import { Launcher } from './launcher';

@Controller()
export class OrdersController {
  constructor(
    private readonly orders: Orders,
    private readonly launcher: Launcher,
    private readonly replica: FleetReplica,
    private readonly tables: Tables,
    private readonly observations: Observations,
  ) {}

  @Endpoint('deploy')
  deploy(request: RequestOf<'deploy'>) {
    return this.launcher.deploy(request);
  }

  @Endpoint('kill')
  kill(target: RequestOf<'kill'>) {
    return this.orders.give('operator.kill', target);
  }

  @Endpoint('killAll')
  killAll(why: RequestOf<'killAll'>) {
    return this.orders.give('operator.kill_all', why);
  }

  @Endpoint('drain')
  drain(target: RequestOf<'drain'>) {
    return this.orders.give('operator.drain', target);
  }

  @Endpoint('takeBack')
  takeBack(target: RequestOf<'takeBack'>) {
    return this.orders.give('operator.take_back', target);
  }

  @Endpoint('hold')
  hold(target: RequestOf<'hold'>) {
    return this.orders.give('operator.hold', target);
  }

  @Endpoint('release')
  release(target: RequestOf<'release'>) {
    return this.orders.give('operator.release', target);
  }

  @Endpoint('comparison')
  async comparison() {
    const fleet = await this.replica.waitFor();
    const endedSince = (fleet.frozen !== null && fleet.frozen_at) || undefined;
    const [instances, listing, observed] = await Promise.all([
      this.tables.read((model) => model.instances.current({ endedSince })),
      this.observations.market(),
      this.observations.observed(),
    ]);
    // The last listing may be from before the disaster.
    const market = observed?.market.status === 'readable' ? listing : NO_MARKET;
    return comparisonOf({ fleet, instances, market, observed, now: Date.now() });
  }

  @Endpoint('confirm')
  confirm() {
    return this.orders.give('operator.confirm', {});
  }
}
