import { createInbox, Events, type Msg, type MsgHdrs, type NatsConnection } from 'nats';

const NO_RESPONDERS = 503;
const utf8 = new TextDecoder();

/** Nobody is subscribed to the subject. */
export class NoResponders extends Error {
  constructor() {
    super('no responders');
  }
}

interface Request {
  subject: string;
  data: Uint8Array;
  reply: string;
  headers?: MsgHdrs;
}

interface Waiting {
  subject: string;
  settle(outcome: Uint8Array | Error): void;
}

export type Handler = (request: Pick<Msg, 'subject' | 'data' | 'reply' | 'respond'>) => void;

/**
 * Request and reply over one inbox. The client's own `request` builds an error, stack and all, for
 * every reply that it gets, which costs as much as the rest of the round trip.
 */
export class Requester {
  private readonly inbox: string;
  private readonly waiting = new Map<string, Waiting>();
  private readonly handlers = new Map<string, Handler>();
  private isConnected = true;
  private sent = 0;

  constructor(
    private readonly connection: NatsConnection,
    inboxPrefix: string,
    private readonly warn: (message: string) => void,
  ) {
    this.inbox = createInbox(inboxPrefix);
    connection.subscribe(`${this.inbox}.*`, {
      callback: (error, reply) => {
        if (error) this.fail(error);
        else
          this.waiting
            .get(reply.subject)
            ?.settle(isNoResponders(reply) ? new NoResponders() : reply.data);
      },
    });
    void connection.closed().then(() => this.fail(new Error('the connection is closed')));
    void this.watchStatus();
  }

  get isClosed(): boolean {
    return this.connection.isClosed();
  }

  /** Sends a value as JSON, and gives the JSON that comes back. */
  async request<Reply>(
    subject: string,
    value: unknown,
    { timeoutMs, headers }: { timeoutMs: number; headers?: MsgHdrs },
  ): Promise<Reply> {
    const reply = `${this.inbox}.${++this.sent}`;
    this.send({ subject, reply, headers, data: Buffer.from(JSON.stringify(value)) });
    const data = await new Promise<Uint8Array>((resolve, reject) => {
      const timer = setTimeout(() => settle(new Error('it timed out')), timeoutMs);
      const settle: Waiting['settle'] = (outcome) => {
        clearTimeout(timer);
        this.waiting.delete(reply);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      this.waiting.set(reply, { subject, settle });
    });
    return JSON.parse(utf8.decode(data)) as Reply;
  }

  /** Has a subject's requests handled, or all under `NAME.>`. Gives a function that ends this. */
  serve(subject: string, queue: string, handler: Handler): () => void {
    const subscription = this.connection.subscribe(subject, {
      queue,
      callback: (error, request) => (error ? this.warn(error.message) : handler(request)),
    });
    this.handlers.set(subject, handler);
    return () => {
      this.handlers.delete(subject);
      subscription.unsubscribe();
    };
  }

  /**
   * A handler in this process is spared the way through NATS and back. Not during an outage,
   * though: an answer tells its caller that workers' reports can be recorded.
   */
  private send({ subject, data, ...options }: Request): void {
    const { handlers } = this;
    const handler = handlers.get(subject) ?? handlers.get(subject.replace(/\..*/, '.>'));
    if (!handler || !this.isConnected || this.isClosed) {
      this.connection.publish(subject, data, options);
      return;
    }
    const respond = (answer: unknown) => {
      this.waiting.get(options.reply)?.settle(answer as Uint8Array);
      return true;
    };
    setImmediate(handler, { subject, data, reply: options.reply, respond });
  }

  private async watchStatus(): Promise<void> {
    for await (const { type, permissionContext: refused } of this.connection.status()) {
      if (type === Events.Disconnect) this.isConnected = false;
      if (type === Events.Reconnect) this.isConnected = true;
      // NATS tells the connection, and not the inbox, of a subject that it may not publish.
      if (refused?.operation !== 'publish') continue;
      this.fail(new Error(`this NATS user may not publish ${refused.subject}`), refused.subject);
    }
  }

  private fail(error: Error, subject?: string): void {
    for (const request of this.waiting.values()) {
      if (subject === undefined || request.subject === subject) request.settle(error);
    }
  }
}

const isNoResponders = ({ data, headers }: Msg) =>
  data.length === 0 && headers?.code === NO_RESPONDERS;
