import type { JetStreamManager, NatsConnection } from 'nats';
import type { Observable } from 'rxjs';
import type { Requester } from '../requests/requester';

export const JETSTREAM_TIMEOUT_MS = 2500;

/** One connection's way into JetStream. */
export interface Access {
  connection: NatsConnection;
  requester: Requester;
  manager: JetStreamManager;
  inboxPrefix: string;
  /** Emits when the connection is lost. */
  breaks: Observable<unknown>;
  /** Is told of a failure that is being retried. */
  warn: (message: string) => void;
}
