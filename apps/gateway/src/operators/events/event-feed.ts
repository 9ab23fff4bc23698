import { STREAM_START_HEADER, type RequestOf } from '@drover/api';
import { Bus, messageOf, Unavailable, type LogEvent } from '@drover/bus';
import { Runtime } from '@drover/runtime';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { tooMany } from '../../http/failure';
import { LIMITS } from '../../limits';
import { rangeOf } from '../sources/paging';
import { Broadcast } from './broadcast';
import { Subscriber } from './subscriber';

/** The log for operators, in pages or as a stream. */
@Injectable()
export class EventFeed implements OnModuleDestroy {
  private broadcast: Broadcast | undefined;
  private isClosing = false;

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  get subscribers(): number {
    return this.broadcast?.size ?? 0;
  }

  async page({ uuid, ...page }: RequestOf<'events'>): Promise<LogEvent[]> {
    // An instance's last events may be anywhere in the log.
    const { after, tail } = page;
    const range = await rangeOf(this.bus.log, uuid && tail ? { after } : page);
    const events = range ? await this.bus.log.read({ ...range, uuid }) : [];
    return tail ? events.slice(-tail) : events;
  }

  async stream(request: RequestOf<'eventStream'>, reply: FastifyReply): Promise<void> {
    const head = await this.bus.log.head();
    if (this.isClosing) throw new Unavailable('The gateway is stopping.');
    if (this.subscribers >= LIMITS.subscribers) {
      throw tooMany(`This gateway already has ${LIMITS.subscribers} subscribers.`, 5);
    }
    // A place past the end is from before a restore. What comes now is all new to that reader.
    const after = Math.min(request['last-event-id'] ?? request.after ?? head, head);
    const output = reply.hijack().raw;
    output.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
      [STREAM_START_HEADER]: after,
    });
    if (reply.request.method === 'HEAD' || reply.request.socket.destroyed) return void output.end();

    if (this.broadcast?.hasEnded !== false) this.broadcast = new Broadcast(this.bus.log, head);
    const { broadcast } = this;
    const subscriber = new Subscriber(output, after, request.uuid);
    output.once('close', () => broadcast.remove(subscriber));
    subscriber.keepAlive();
    await broadcast.add(subscriber).catch((error: unknown) => {
      this.runtime.log.debug(`A subscriber could not catch up: ${messageOf(error)}`);
      subscriber.hangUp();
    });
  }

  onModuleDestroy(): void {
    this.isClosing = true;
    this.broadcast?.end();
  }
}
