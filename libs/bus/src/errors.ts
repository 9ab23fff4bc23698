import { isNativeError } from 'node:util/types';

/** A service, or NATS itself, is down. Trying again later can help. */
export class Unavailable extends Error {}

/** For a `catch` whose caller can do without the answer. */
export function nullIfUnavailable(error: unknown): null {
  if (error instanceof Unavailable) return null;
  throw error;
}

/** JetStream is there, and will not store the message. */
export class StorageFull extends Unavailable {}

/** A fenced append was rejected, because someone else has written since. */
export class Conflict extends Error {}

/** The log no longer holds the event at a consumer's checkpoint: it has lost its tail. */
export class LogDiverged extends Error {
  constructor(readonly seq: number) {
    super(`The log no longer holds event ${seq}, which was read from it before.`);
  }
}

/** An error from another realm, as Node's own are under a test runner, is no `Error` here. */
export const messageOf = (error: unknown): string =>
  error instanceof Error || isNativeError(error) ? error.message : JSON.stringify(error);
