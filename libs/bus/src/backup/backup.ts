import { SetupError } from '@drover/config';
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Bus } from '../bus';
import { SUBJECTS } from '../entries';
import type { Stream } from '../jetstream/stream';
import {
  writeBackup,
  type BackedUpStream,
  type Counts,
  type Message,
  type OnProgress,
} from './file';
import { readBackup } from './read-file';

/** Without it, a restored Drover sends one digest of its open alerts, and none that is past. */
const WEBHOOK_CHECKPOINT = SUBJECTS.checkpoint('notifier', 'webhook');

/** A run can be large, and NATS drops a reader that lets 64 MB wait. */
const RUNS_AT_ONCE = 8;

/** Checks what is at `path`, before anything is started. Gives the function that writes there. */
export async function prepareBackup(path: string, onProgress: OnProgress) {
  const guarded = await guardReplacing(path);
  return async (bus: Bus): Promise<Counts> => {
    await bus.restoreWriter.requireWholeLog();
    return writeBackup(path, guarded(messagesOf(bus, onProgress)));
  };
}

/** Drover may be running. What refers to an event is read before the log, which then holds it. */
async function* messagesOf(bus: Bus, onProgress: OnProgress): AsyncGenerator<Message[]> {
  const checkpoints = await bus.checkpoints.read();
  yield checkpoints
    .filter(({ subject }) => subject !== WEBHOOK_CHECKPOINT)
    .map((entry) => ({ stream: 'CHECKPOINTS', ...entry }));
  yield* upToHead('RUNS', bus.runs, onProgress);
  yield* upToHead('THREAD', bus.thread, onProgress);
  yield* upToHead('FLEET', bus.log.stream, onProgress);
}

async function* upToHead<T>(stream: BackedUpStream, source: Stream<T>, onProgress: OnProgress) {
  const head = await source.head();
  let reached = 0;
  const batch = stream === 'RUNS' ? RUNS_AT_ONCE : undefined;
  for await (const entries of source.scan({ batch })) {
    yield entries.map((entry) => ({ stream, ...entry }));
    reached = entries.at(-1)?.seq ?? reached;
    onProgress(`Saving ${stream}`, reached, head);
    if (reached >= head) return;
  }
  if (head > 0 && (await source.at(head))) {
    throw new Error(`Reading ${stream} ended early, at ${reached} of ${head}. Try again.`);
  }
}

type Guard = (batches: AsyncIterable<Message[]>) => AsyncGenerator<Message[]>;

/**
 * A backup may replace only one whose every event it holds too. The guard passes the new messages
 * on, and fails at their end if it does not, before the new file takes the place of the old.
 */
async function guardReplacing(path: string): Promise<Guard> {
  if (!existsSync(dirname(path))) throw new SetupError(`There is no folder ${dirname(path)}.`);
  const refusal = (why: string) => new SetupError(`${why} It is left alone: name a new file.`);
  const stat = () => statSync(path, { throwIfNoEntry: false });
  const before = stat();

  const old = new EventsDigest();
  if (before && !before.isFile()) throw refusal(`${path} is not a backup.`);
  if (before?.size) {
    await readBackup(path, (messages) => old.add(messages)).catch((error: unknown) => {
      const { message } = error as Error;
      throw refusal(`What is there is not a backup that can be checked: ${message}`);
    });
  }

  return async function* (batches) {
    const fresh = new EventsDigest(old.last);
    for await (const messages of batches) {
      fresh.add(messages);
      yield messages;
    }
    if (fresh.digest() !== old.digest()) {
      throw refusal(
        `${path} holds events that this log does not: it is another fleet's, or this log was lost, cut or restored since.`,
      );
    }
    if (stat()?.mtimeMs !== before?.mtimeMs) throw refusal(`${path} was written meanwhile.`);
  };
}

class EventsDigest {
  last = 0;
  private readonly hash = createHash('sha256');

  constructor(private readonly upTo = Infinity) {}

  add(messages: Message[]): void {
    for (const { stream, seq, value } of messages) {
      if (stream !== 'FLEET' || seq > this.upTo) continue;
      this.hash.update(JSON.stringify([seq, value]));
      this.last = seq;
    }
  }

  digest(): string {
    return this.hash.digest('hex');
  }
}
