import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Commands } from '../commands';
import { NO_MARKET, Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { comparisonOf } from './comparison';

@Controller()
export class CommandsController {
  constructor(
    private readonly commands: Commands,
    private readonly replica: FleetReplica,
    private readonly tables: Tables,
    private readonly observations: Observations,
  ) {}

  @Endpoint('bid')
  bid(change: RequestOf<'bid'>) {
    return this.commands.run('operator.bid', change);
  }

  @Endpoint('kill')
  kill(target: RequestOf<'kill'>) {
    return this.commands.run('operator.kill', target);
  }

  @Endpoint('killAll')
  killAll(why: RequestOf<'killAll'>) {
    return this.commands.run('operator.kill_all', why);
  }

  @Endpoint('drain')
  drain(target: RequestOf<'drain'>) {
    return this.commands.run('operator.drain', target);
  }

  @Endpoint('takeBack')
  takeBack(target: RequestOf<'takeBack'>) {
    return this.commands.run('operator.take_back', target);
  }

  @Endpoint('hold')
  hold(target: RequestOf<'hold'>) {
    return this.commands.run('operator.hold', target);
  }

  @Endpoint('release')
  release(target: RequestOf<'release'>) {
    return this.commands.run('operator.release', target);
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
    return this.commands.run('operator.confirm', {});
  }
}
