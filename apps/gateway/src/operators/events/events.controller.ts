import type { RequestOf } from '@drover/api';
import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Endpoint } from '../../http/endpoint';
import { EventFeed } from './event-feed';

@Controller()
export class EventsController {
  constructor(private readonly feed: EventFeed) {}

  @Endpoint('events')
  async events(page: RequestOf<'events'>) {
    return { events: await this.feed.page(page) };
  }

  @Endpoint('eventStream')
  stream(request: RequestOf<'eventStream'>, @Res() reply: FastifyReply) {
    return this.feed.stream(request, reply);
  }
}
