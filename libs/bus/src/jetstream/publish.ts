import { headers, type ApiError } from 'nats';
import { Conflict, StorageFull } from '../errors';
import { JETSTREAM_TIMEOUT_MS, type Access } from './access';

export interface Fence {
  /** The stream's last sequence number must be this one. */
  lastSequence?: number;
  /** Or the subject's. */
  lastSubjectSequence?: number;
}

/** A newer cluster gives the second while another write to the subject is still in flight. */
const WRONG_LAST_SEQUENCE = new Set<number | undefined>([10071, 10164]);
/** The account's limit, the server's, and the stream's own or its disk's. */
const STORAGE_FULL =
  /resource limits exceeded|insufficient resources|maximum \w+ exceeded|no space/;

/** Gives the value's sequence number once JetStream has stored it. Throws `Conflict` at the fence. */
export async function publish(
  { requester }: Access,
  subject: string,
  value: unknown,
  fence?: Fence,
): Promise<number> {
  const { seq, error } = await requester.request<{ seq?: number; error?: ApiError }>(
    subject,
    value,
    { timeoutMs: JETSTREAM_TIMEOUT_MS, headers: fence && headersOf(fence) },
  );
  if (error && WRONG_LAST_SEQUENCE.has(error.err_code)) throw new Conflict(error.description);
  if (error && STORAGE_FULL.test(error.description)) {
    throw new StorageFull(`NATS has no room for more (${error.description}).`);
  }
  if (error) throw new Error(error.description);
  // A cluster can acknowledge with zero, having stored nothing.
  if (!seq) throw new Error('it stored nothing');
  return seq;
}

function headersOf({ lastSequence, lastSubjectSequence }: Fence) {
  const expected = headers();
  if (lastSequence !== undefined) expected.set('Nats-Expected-Last-Sequence', `${lastSequence}`);
  if (lastSubjectSequence !== undefined) {
    expected.set('Nats-Expected-Last-Subject-Sequence', `${lastSubjectSequence}`);
  }
  return expected;
}
