import { BACKED_UP, fold, EMPTY_LOG, type Bus, type LogEvent } from '@drover/bus';
import { saveGenerated, type Config } from '@drover/config';
import { randomUUID } from 'node:crypto';
import { inWords, totalOf } from './backup-file/format';
import { readBackup } from './backup-file/read';
import { freezeOffline } from './freeze';
import type { Progress } from './progress';
import { withBus } from './target';

export async function restore(config: Config, path: string, progress: Progress): Promise<string[]> {
  let checked = 0;
  const { header, counts } = await readBackup(path, (messages) => {
    progress.show('Checking the backup', (checked += messages.length));
  });

  async function fill(bus: Bus) {
    await bus.restoreWriter.begin(config.DROVER_NATS_REPLICAS ?? bus.defaultReplicas);
    const folded = await copy(path, bus, (done) =>
      progress.show('Restoring', done, totalOf(counts)),
    );
    // The fleet that was backed up may still be running, and both would act on its rentals.
    const { id } = await freezeOffline(
      bus,
      {
        key: `restore:${randomUUID()}`,
        reason: `it was restored from a backup of ${header.created_at}`,
      },
      folded,
    );
    if (id !== null && !config.DROVER_NATS_URL) saveGenerated(config, 'DROVER_FLEET_ID', id);
    await bus.restoreWriter.finish();
  }
  await withBus(config, fill, { needsDroverStopped: true });

  return [
    `Restored the backup of ${header.created_at} (${inWords(counts)}).`,
    'The fleet is frozen and in `observe`: nothing is rented or destroyed.',
    'Start Drover, compare the fleet with your vast.ai account, then run `drover confirm`.',
  ];
}

/** Gives the log folded. Read back from NATS, it would come a thousand events at once, of any size. */
async function copy(path: string, { restoreWriter }: Bus, onProgress: (done: number) => void) {
  let [done, folded] = [0, EMPTY_LOG];
  await readBackup(path, async (messages) => {
    for (const stream of BACKED_UP) {
      await restoreWriter.write(
        stream,
        messages.filter((message) => message.stream === stream),
      );
    }
    const events = messages.filter(({ stream }) => stream === 'FLEET');
    folded = fold(
      folded,
      events.map(({ seq, value }) => ({ seq, ...(value as object) }) as LogEvent),
    );
    onProgress((done += messages.length));
  });
  return folded;
}
