import { createInbox, type Msg, type MsgHdrs, type NatsConnection } from 'nats';

const NO_RESPONDERS = 503;

/** Nobody is subscribed to the subject. */
export class NoResponders extends Error {
  constructor() {
    super('no responders');
  }
}

interface Waiting {
  subject: string;
  settle(outcome: Msg | Error): void;
}

/**
 * Request and reply over one inbox. The client's own `request` builds an error, stack and all, for
 * every reply that it gets, which costs as much as the rest of the round trip.
 */
export class Requester {
  private readonly inbox: string;
  private readonly waiting = new Map<string, Waiting>();
  private sent = 0;

  constructor(
    private readonly connection: NatsConnection,
    inboxPrefix: string,
  ) {
    this.inbox = createInbox(inboxPrefix);
    connection.subscribe(`${this.inbox}.*`, {
      callback: (error, reply) => {
        if (error) this.fail(error);
        else
          this.waiting
            .get(reply.subject)
            ?.settle(isNoResponders(reply) ? new NoResponders() : reply);
      },
    });
    void connection.closed().then(() => this.fail(new Error('the connection is closed')));
    void this.watchPermissionErrors();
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
    this.connection.publish(subject, Buffer.from(JSON.stringify(value)), { reply, headers });
    const message = await new Promise<Msg>((resolve, reject) => {
      const timer = setTimeout(() => settle(new Error('it timed out')), timeoutMs);
      const settle = (outcome: Msg | Error) => {
        clearTimeout(timer);
        this.waiting.delete(reply);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      this.waiting.set(reply, { subject, settle });
    });
    return JSON.parse(message.string()) as Reply;
  }

  /** NATS tells the connection, and not the inbox, of a subject that it may not publish. */
  private async watchPermissionErrors(): Promise<void> {
    for await (const { permissionContext: refused } of this.connection.status()) {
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
