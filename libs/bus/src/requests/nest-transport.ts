import { ServerNats } from '@nestjs/microservices';
import { messageOf, Unavailable } from '../errors';
import { NoResponders, type Requester } from './requester';

/** Nest's own NATS transport, for the handlers of commands and queries, on the service's connection. */
export class RequestTransport extends ServerNats {
  private stops: (() => void)[] = [];

  constructor(
    private readonly requester: Requester,
    private readonly queue: string,
  ) {
    super({ queue });
  }

  override listen(ready: () => void): Promise<void> {
    this.stops = [...this.messageHandlers.keys()].map((subject) => {
      const handle = this.getMessageHandler(subject) as (error: null, request: unknown) => void;
      return this.requester.serve(subject, this.queue, (request) => handle(null, request));
    });
    ready();
    return Promise.resolve();
  }

  override close(): Promise<void> {
    for (const stop of this.stops.splice(0)) stop();
    return Promise.resolve();
  }

  /** Our patterns are subjects. Nest would try each as JSON, and throw, for every message. */
  protected override getRouteFromPattern(subject: string): string {
    return subject;
  }
}

/** The packet in which Nest's NATS transport answers. */
interface Packet {
  response?: unknown;
  err?: { unavailable?: boolean; message?: string };
}

/** One request to a `@MessagePattern` handler, over a connection that is already there. */
export async function askHandler(
  requester: Requester,
  { service, pattern, data }: { service: string; pattern: string; data: unknown },
  timeoutMs: number,
): Promise<unknown> {
  // Nest answers only a packet with an id. Replies are matched by their NATS inbox.
  const { err, response } = await requester
    .request<Packet>(pattern, { id: '1', pattern, data }, { timeoutMs })
    .catch((error: unknown) => {
      const how =
        error instanceof NoResponders ? 'is not running' : `did not answer (${messageOf(error)})`;
      throw new Unavailable(`The ${service} ${how}.`);
    });
  if (!err) return response;
  if (err.unavailable) throw new Unavailable(err.message);
  throw new Error(`The ${service} failed on ${pattern}: ${err.message ?? JSON.stringify(err)}`);
}
