import { SetupError, withNatsScheme } from '@drover/config';
import { connect, Events, type ConnectionOptions, type NatsConnection, type Status } from 'nats';
import { filter, from, Subject, type Observable } from 'rxjs';
import { messageOf } from './errors';

/** The client does not read credentials from a URL, so they are taken out here. */
export function connectionOptions(urls: string, name: string): ConnectionOptions {
  const parsed = urls.split(',').map((url) => new URL(withNatsScheme(url)));
  const { username = '', password = '' } = parsed.find((url) => url.username) ?? {};
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  return {
    servers: parsed.map(({ host }) => host),
    ...(pass ? { user, pass } : user && { token: user }),
    ...(parsed.some(({ protocol }) => protocol === 'tls:') && { tls: {} }),
    name: `drover-${name}`,
    // Its own prefix lets NATS permissions keep one service from reading another's replies.
    inboxPrefix: `_INBOX.${name}`,
    timeout: 5000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
    // A server that has frozen is left within five seconds.
    pingInterval: 1500,
    maxPingOut: 2,
    noAsyncTraces: true,
  };
}

export async function connectToNats(urls: string, name: string): Promise<NatsConnection> {
  const options = connectionOptions(urls, name);
  const connection = await connect(options).catch((error: unknown) => {
    const servers = [options.servers].flat().join(', ');
    throw new SetupError(
      `Cannot connect to NATS at ${servers} (${messageOf(error)}). Check DROVER_NATS_URL.`,
    );
  });
  try {
    requireSafeServer(connection.info?.version ?? '');
  } catch (error) {
    await connection.close();
    throw error;
  }
  return connection;
}

/** It listens from the start, or its first subscriber would be told of breaks that are long over. */
export function breaksOf(connection: NatsConnection): Observable<unknown> {
  const statuses = new Subject<Status>();
  from(connection.status()).subscribe(statuses);
  return statuses.pipe(filter(({ type }) => type === Events.Disconnect));
}

/** Throws `SetupError` for a release of nats-server that can lose what it has acknowledged. */
export function requireSafeServer(version: string): void {
  const isBefore = (other: string) => version.localeCompare(other, 'en', { numeric: true }) < 0;
  const refuse = (fault: string) =>
    new SetupError(`nats-server ${version} ${fault}. Install nats-server 2.10.27 or later.`);
  if (isBefore('2.10.0')) throw refuse('cannot sync each write, so a power cut can lose events');
  if (!isBefore('2.10.20') && isBefore('2.10.23')) throw refuse('can lose a whole stream');
}
