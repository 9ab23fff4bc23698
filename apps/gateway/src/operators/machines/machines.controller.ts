import type { RequestOf } from '@drover/api';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { Orders } from '../orders';
import { Tables } from '../sources/tables';
import { MachineViews } from './machine-views';
import { badHosts } from './shapes';

@Controller()
export class MachinesController {
  constructor(
    private readonly views: MachineViews,
    private readonly tables: Tables,
    private readonly orders: Orders,
  ) {}

  @Endpoint('offers')
  offers({ filter }: RequestOf<'offers'>) {
    return this.views.offers(filter);
  }

  @Endpoint('machines')
  async machines() {
    return { machines: await this.views.machines() };
  }

  @Endpoint('hostPerf')
  hostPerf() {
    return this.views.hostPerf();
  }

  @Endpoint('badHosts')
  async badHosts() {
    return badHosts(await this.tables.read((model) => model.bans()));
  }

  @Endpoint('ban')
  async ban({ machine_id, reason }: RequestOf<'ban'>) {
    const { killed } = await this.orders.send('operator.ban', { machine_id, reason: reason ?? '' });
    return killed.length > 0 ? { ...OK, killed } : OK;
  }

  @Endpoint('unban')
  unban({ id }: RequestOf<'unban'>) {
    return this.orders.give('operator.unban', { machine_id: id });
  }
}
