import { backOff } from '@drover/fleet';
import { createParser } from 'eventsource-parser';
import { ROUTES } from '../routes';
import {
  KEEP_ALIVE_MS,
  placeText,
  STREAM_PLACE_HEADER,
  STREAM_START_HEADER,
  type ApiEvent,
} from '../shapes/events';
import { ApiError, send, type Answer, type Connection } from './request';

export interface FollowOptions {
  /** The last event that is already known, as its `seq` or `placeText`. Without it, following begins now. */
  after?: number | string;
  /** Only this instance's events. */
  uuid?: string;
  signal?: AbortSignal;
  /** Called when the stream opens, and when it breaks or cannot be opened. */
  onConnection?: (connected: boolean) => void;
}

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;
const LONGEST_SILENCE_MS = 3 * KEEP_ALIVE_MS;

/**
 * Every event, once and in order, through any outage, until the signal. It throws only what
 * trying again cannot mend, such as a wrong token. Unlike EventSource, it can send a token.
 * If the log turns out to be a different one, it yields a notice (see `isDivergence`) and goes on.
 */
export async function* follow(
  connection: Connection,
  { after, uuid, signal, onConnection }: FollowOptions = {},
): AsyncGenerator<ApiEvent> {
  let failures = 0;
  const isOver = () => signal?.aborted === true;
  while (!isOver()) {
    const attempt = new AbortController();
    const hangUp = () => attempt.abort();
    const unlessSilent = <T>(awaited: Promise<T>) => {
      const watchdog = setTimeout(hangUp, LONGEST_SILENCE_MS);
      return awaited.finally(() => clearTimeout(watchdog));
    };
    signal?.addEventListener('abort', hangUp);
    try {
      const opening = send(connection, ROUTES.eventStream, { after, uuid }, attempt.signal);
      const response = await unlessSilent(opening);
      // A place of our own moves only with what was heard, or a notice could be cut off and lost.
      const { headers } = response;
      after ??= headers.get(STREAM_PLACE_HEADER) ?? headers.get(STREAM_START_HEADER) ?? 0;
      failures = 0;
      onConnection?.(true);
      for await (const event of eventsOf(response, unlessSilent)) {
        after = placeText(event);
        yield event;
      }
    } catch (error) {
      if (isFinal(error)) throw error;
    } finally {
      signal?.removeEventListener('abort', hangUp);
      hangUp();
    }
    if (isOver()) return;
    onConnection?.(false);
    await pause(backOff(++failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), signal);
  }
}

const isFinal = (error: unknown): boolean =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

async function* eventsOf(response: Answer, guard: <T>(read: Promise<T>) => Promise<T>) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const events: ApiEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data) as ApiEvent) });
  while (reader) {
    const { done, value } = await guard(reader.read());
    if (done) return;
    parser.feed(value);
    yield* events.splice(0);
  }
}

const pause = (ms: number, signal?: AbortSignal) =>
  new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
