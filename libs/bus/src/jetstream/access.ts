import type { JetStreamManager, NatsConnection } from 'nats';
import type { Requester } from '../requests/requester';

export const JETSTREAM_TIMEOUT_MS = 2500;

/** One connection's way into JetStream. */
export interface Access {
  connection: NatsConnection;
  requester: Requester;
  manager: JetStreamManager;
  inboxPrefix: string;
  /** Is told of a failure that is being retried. */
  warn: (message: string) => void;
}
