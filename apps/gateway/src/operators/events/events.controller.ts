import {
  placeText,
  STREAM_PLACE_HEADER,
  STREAM_START_HEADER,
  type ApiEvent,
  type RequestOf,
} from '@drover/api';
import { Bus, messageOf, Unavailable } from '@drover/bus';
import { Runtime } from '@drover/runtime';
import { Controller, Injectable, Res, type OnModuleDestroy } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Endpoint } from '../../http/endpoint';
import { tooMany } from '../../http/errors';
import { LIMITS } from '../../limits';
import { OperatorsGuard, Who, type Identity } from '../auth';
import { rangeOf } from '../sources/paging';
import { Broadcast } from './broadcast';
import { noticeFor, timeAt } from './divergence';
import { Subscriber } from './subscriber';

/** The log for operators, in pages or as a stream. */
@Injectable()
export class EventFeed implements OnModuleDestroy {
  private broadcast: Broadcast | undefined;
  private isClosing = false;

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
    private readonly guard: OperatorsGuard,
  ) {}

  get subscribers(): number {
    return this.broadcast?.size ?? 0;
  }

  async page({ uuid, after: place, limit, tail }: RequestOf<'events'>): Promise<ApiEvent[]> {
    const { log } = this.bus;
    const notice = await noticeFor(log, place, await log.head());
    const { seq: after } = notice ?? place;
    // An instance's last events may be anywhere in the log.
    const range = await rangeOf(log, uuid && tail ? { after } : { after, limit, tail });
    const events = range ? await log.read({ ...range, uuid }) : [];
    const page = tail ? events.slice(-tail) : events;
    return notice ? [notice, ...page].slice(0, tail ? undefined : limit) : page;
  }

  async stream(
    request: RequestOf<'eventStream'>,
    reply: FastifyReply,
    who: Identity,
  ): Promise<void> {
    const { log } = this.bus;
    const head = await log.head();
    const last = head === 0 ? undefined : (await log.stream.at(head))?.value;
    const place = request['last-event-id'] ?? request.after ?? { seq: head, time: last?.time };
    const notice = await noticeFor(log, place, head);
    const { seq: after, time = await timeAt(log, after) } = notice ?? place;
    if (this.isClosing) throw new Unavailable('The gateway is stopping.');
    if (this.subscribers >= LIMITS.subscribers) {
      throw tooMany(`This gateway already has ${LIMITS.subscribers} subscribers.`, 5);
    }
    const output = reply.hijack().raw;
    output.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
      [STREAM_START_HEADER]: after,
      [STREAM_PLACE_HEADER]: placeText({ seq: after, time }),
    });
    if (reply.request.method === 'HEAD' || reply.request.socket.destroyed) return void output.end();

    if (this.broadcast?.hasEnded !== false) {
      this.broadcast = new Broadcast(log, { seq: head, id: last?.id ?? null });
    }
    const { broadcast } = this;
    const subscriber = new Subscriber(output, after, request.uuid, who.name);
    output.once('close', () => broadcast.remove(subscriber));
    subscriber.keepAlive();
    if (notice) subscriber.tell(notice);
    // The broadcast may have passed the token's revocation since the request was let in.
    await Promise.all([broadcast.add(subscriber), this.guard.identify(reply.request)]).catch(
      (error: unknown) => {
        this.runtime.log.debug(`A subscriber could not catch up: ${messageOf(error)}`);
        subscriber.hangUp();
      },
    );
  }

  onModuleDestroy(): void {
    this.isClosing = true;
    this.broadcast?.end();
  }
}

@Controller()
export class EventsController {
  constructor(private readonly feed: EventFeed) {}

  @Endpoint('events')
  async events(page: RequestOf<'events'>) {
    return { events: await this.feed.page(page) };
  }

  @Endpoint('eventStream')
  stream(request: RequestOf<'eventStream'>, @Res() reply: FastifyReply, @Who() who: Identity) {
    return this.feed.stream(request, reply, who);
  }
}
