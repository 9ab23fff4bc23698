import type { RequestOf } from '@drover/api';
import { rfc3339 } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { Orders } from '../orders';
import { Tables } from '../sources/tables';
import { Thread } from '../sources/thread';

@Controller()
export class ThreadController {
  constructor(
    private readonly thread: Thread,
    private readonly tables: Tables,
    private readonly orders: Orders,
  ) {}

  @Endpoint('thread')
  async read(page: RequestOf<'thread'>) {
    return { entries: await this.thread.page(page) };
  }

  @Endpoint('say')
  async say({ text }: RequestOf<'say'>) {
    return { ...OK, ...(await this.thread.say(text)) };
  }

  @Endpoint('instructions')
  async instructions() {
    const given = await this.tables.read((model) => model.instructions());
    return {
      instructions: given.map(({ id, text, created_at }) => ({
        id,
        text,
        created_at: rfc3339(created_at),
      })),
    };
  }

  @Endpoint('withdraw')
  withdraw(instruction: RequestOf<'withdraw'>) {
    return this.orders.give('operator.withdraw', instruction);
  }
}
