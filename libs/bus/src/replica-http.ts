import { once } from 'node:events';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { messageOf, Unavailable } from './errors';
import type { ReplicaAddress } from './lease';

/** Resolves when the answer begins, however long that takes. Throws `Unavailable`. */
export async function postToReplica(
  { url, token }: ReplicaAddress,
  path: string,
  body: Iterable<string> | AsyncIterable<Buffer>,
  { headers, signal }: { headers?: Record<string, number> } & Pick<RequestOptions, 'signal'>,
): Promise<IncomingMessage> {
  const call = request(url + path, {
    method: 'POST',
    headers: { ...headers, authorization: `Bearer ${token}` },
    agent: false,
    signal,
  });
  // An error of either side also fails the wait for the answer, or the answer's stream.
  pipeline(body, call).catch(() => undefined);
  call.on('error', () => undefined);
  try {
    const [response] = (await once(call, 'response')) as [IncomingMessage];
    return response;
  } catch (error) {
    throw new Unavailable(`The dispatcher does not answer at its address (${messageOf(error)}).`);
  }
}
