import type { RequestOf } from '@drover/api';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Orders } from '../orders';
import { Launcher } from './launcher';

@Controller()
export class OrdersController {
  constructor(
    private readonly orders: Orders,
    private readonly launcher: Launcher,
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

  @Endpoint('confirm')
  confirm() {
    return this.orders.give('operator.confirm', {});
  }
}
