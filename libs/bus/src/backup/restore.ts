import { randomUUID } from 'node:crypto';
import type { Bus } from '../bus';
import type { LogEvent } from '../log/event-log';
import { freezeOffline } from '../log/freeze';
import { EMPTY_LOG, fold } from '../log/log-state';
import { BACKED_UP, type OnProgress } from './file';
import { readBackup } from './read-file';

interface RestoreOptions {
  replicas?: number;
  /** Called while an interruption would still leave the restore marked as unfinished. */
  onFleetId: (id: string) => void;
}

/** Checks the whole backup, before anything is started. `restore` then fills an empty NATS. */
export async function prepareRestore(path: string, onProgress: OnProgress) {
  let total = 0;
  const { header, counts } = await readBackup(path, (messages) => {
    onProgress('Checking the backup', (total += messages.length));
  });

  async function restore(bus: Bus, { replicas, onFleetId }: RestoreOptions): Promise<void> {
    await bus.restoreWriter.begin(replicas ?? bus.defaultReplicas);
    const state = await copy(path, bus, (done) => onProgress('Restoring', done, total));
    // The fleet that was backed up may still be running, and both would act on its rentals.
    const reason = `it was restored from a backup of ${header.created_at}`;
    const { id } = await freezeOffline(bus, { key: `restore:${randomUUID()}`, reason }, state);
    if (id !== null) onFleetId(id);
    await bus.restoreWriter.finish();
  }
  return { createdAt: header.created_at, counts, restore };
}

/** Folds the log on the way: from NATS it would come a thousand events at once, of any size. */
async function copy(path: string, { restoreWriter }: Bus, onProgress: (done: number) => void) {
  let [done, state] = [0, EMPTY_LOG];
  await readBackup(path, async (messages) => {
    const of = (name: string) => messages.filter(({ stream }) => stream === name);
    for (const name of BACKED_UP) await restoreWriter.write(name, of(name));
    const events = of('FLEET').map(({ seq, value }) => ({ seq, ...(value as object) }) as LogEvent);
    state = fold(state, events);
    onProgress((done += messages.length));
  });
  return state;
}
