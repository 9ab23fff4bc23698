import { CODE, GrpcError, outlineOf, PROOF_KIND, Unframer, type Outline } from '@drover/cuzk';
import type { Kind, Request } from '@drover/dispatch';
import { createHash } from 'node:crypto';
import type { Body, Spool } from './spool';

/** A Prove call that has arrived whole. */
export interface Call {
  request: Request;
  outline: Outline;
  body: Body;
  timeout_ms: number | null;
}

/** cuzk takes 128 MiB, and a loan's id may be longer than Curio's. */
const MOST_MESSAGE_BYTES = 128 * 2 ** 20 - 64;

const KINDS = new Map<number, Kind>([
  [PROOF_KIND.porep, 'porep'],
  [PROOF_KIND.snap, 'snap'],
  [PROOF_KIND.window_post, 'post'],
  [PROOF_KIND.winning_post, 'post'],
]);

/** Spools a call's stream. The caller releases its body. Throws `GrpcError`. */
export async function receive(
  stream: AsyncIterable<Buffer>,
  spool: Spool,
  timeout_ms: number | null,
): Promise<Call> {
  const unframer = new Unframer(MOST_MESSAGE_BYTES);
  const hash = createHash('sha256');
  async function* message() {
    for await (const chunk of stream) {
      const part = unframer.take(chunk);
      hash.update(part);
      if (unframer.length !== null) yield part;
    }
    unframer.end();
  }
  const parts = message();
  // Room is reserved once the size is known, and before anything is written.
  const first = await parts.next();
  async function* whole() {
    if (!first.done) yield first.value;
    yield* parts;
  }

  const body = await spool.store(unframer.length ?? 0, whole());
  try {
    const outline = await outlineOf(body);
    return { request: requestOf(outline, hash.digest('hex')), outline, body, timeout_ms };
  } catch (error) {
    body.release();
    throw error;
  }
}

/** The id is part of the message, so the hash stands for both. */
function requestOf({ request_id, proof_kind, sector_size }: Outline, key: string): Request {
  const kind = KINDS.get(proof_kind);
  if (!kind) throw new GrpcError(CODE.invalid_argument, `There is no proof_kind ${proof_kind}.`);
  if (request_id === '') throw new GrpcError(CODE.invalid_argument, 'The call has no request_id.');
  return { key, request_id, kind, market: request_id.startsWith('ps-'), sector_size };
}
