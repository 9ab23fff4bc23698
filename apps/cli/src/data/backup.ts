import { SUBJECTS, type BackedUpStream, type Bus, type Stream } from '@drover/bus';
import type { Config } from '@drover/config';
import { inWords, type Message } from './backup-file/format';
import { guardReplacing } from './backup-file/replace';
import { writeBackup } from './backup-file/write';
import type { Progress } from './progress';
import { withBus } from './target';

/** Without it, a restored Drover sends one digest of its open alerts, and none that is past. */
const WEBHOOK_CHECKPOINT = SUBJECTS.checkpoint('notifier', 'webhook');

/** A run can be large, and NATS drops a reader that lets 64 MB wait. */
const RUNS_AT_ONCE = 8;

export async function backup(config: Config, path: string, progress: Progress): Promise<string[]> {
  const guarded = await guardReplacing(path);
  const counts = await withBus(config, async (bus) => {
    await bus.restoreWriter.requireWholeLog();
    return writeBackup(path, guarded(messagesOf(bus, progress)));
  });
  return [`Saved ${path} (${inWords(counts)}).`];
}

/** Drover may be running. What refers to an event is read before the log, which then holds it. */
async function* messagesOf(bus: Bus, progress: Progress): AsyncGenerator<Message[]> {
  const checkpoints = await bus.checkpoints.read();
  yield checkpoints
    .filter(({ subject }) => subject !== WEBHOOK_CHECKPOINT)
    .map((entry) => ({ stream: 'CHECKPOINTS', ...entry }));
  yield* upToHead('RUNS', bus.runs, progress);
  yield* upToHead('THREAD', bus.thread, progress);
  yield* upToHead('FLEET', bus.log.stream, progress);
}

async function* upToHead<T>(stream: BackedUpStream, source: Stream<T>, progress: Progress) {
  const head = await source.head();
  let reached = 0;
  for await (const entries of source.scan({
    batch: stream === 'RUNS' ? RUNS_AT_ONCE : undefined,
  })) {
    yield entries.map((entry) => ({ stream, ...entry }));
    reached = entries.at(-1)?.seq ?? reached;
    progress.show(`Saving ${stream}`, reached, head);
    if (reached >= head) return;
  }
  if (head > 0 && (await source.at(head))) {
    throw new Error(`Reading ${stream} ended early, at ${reached} of ${head}. Try again.`);
  }
}
