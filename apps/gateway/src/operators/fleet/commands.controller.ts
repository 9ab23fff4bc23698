import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Who, type Identity } from '../auth';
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
  bid(change: RequestOf<'bid'>, @Who() who: Identity) {
    return this.commands.run('operator.bid', change, who);
  }

  @Endpoint('kill')
  kill(target: RequestOf<'kill'>, @Who() who: Identity) {
    return this.commands.run('operator.kill', target, who);
  }

  @Endpoint('killAll')
  killAll(why: RequestOf<'killAll'>, @Who() who: Identity) {
    return this.commands.run('operator.kill_all', why, who);
  }

  @Endpoint('drain')
  drain(target: RequestOf<'drain'>, @Who() who: Identity) {
    return this.commands.run('operator.drain', target, who);
  }

  @Endpoint('takeBack')
  takeBack(target: RequestOf<'takeBack'>, @Who() who: Identity) {
    return this.commands.run('operator.take_back', target, who);
  }

  @Endpoint('hold')
  hold(target: RequestOf<'hold'>, @Who() who: Identity) {
    return this.commands.run('operator.hold', target, who);
  }

  @Endpoint('release')
  release(target: RequestOf<'release'>, @Who() who: Identity) {
    return this.commands.run('operator.release', target, who);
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
  confirm(_: RequestOf<'confirm'>, @Who() who: Identity) {
    return this.commands.run('operator.confirm', {}, who);
  }
}
