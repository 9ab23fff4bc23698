import { ErrorCode, NatsError, type NatsConnection } from 'nats';
import { messageOf, Unavailable } from '../errors';

/** The packet in which Nest's NATS transport answers. */
interface Packet {
  response?: unknown;
  err?: { unavailable?: boolean; message?: string };
}

/** One request to a `@MessagePattern` handler, over a connection that is already there. */
export async function request(
  connection: NatsConnection,
  { service, pattern, data }: { service: string; pattern: string; data: unknown },
  timeout: number,
): Promise<unknown> {
  // Nest answers only a packet with an id. Replies are matched by their NATS inbox.
  const packet = JSON.stringify({ id: '1', pattern, data });
  const reply = await connection.request(pattern, packet, { timeout }).catch((error: unknown) => {
    const isAbsent =
      error instanceof NatsError && error.code === (ErrorCode.NoResponders as string);
    const how = isAbsent ? 'is not running' : `did not answer (${messageOf(error)})`;
    throw new Unavailable(`The ${service} ${how}.`);
  });
  const { err, response } = reply.json<Packet>();
  if (!err) return response;
  if (err.unavailable) throw new Unavailable(err.message);
  throw new Error(`The ${service} failed on ${pattern}: ${err.message ?? JSON.stringify(err)}`);
}
