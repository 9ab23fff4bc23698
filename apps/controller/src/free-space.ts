import type { Runtime } from '@drover/runtime';
import { statfs } from 'node:fs/promises';
import type { Decider } from './decider';

const MB = 2 ** 20;

interface Store {
  key: string;
  /** Less room than this is a warning, in megabytes. A fifth of it is critical. */
  lowMb: number;
  hasSpaceFor(runtime: Runtime, bytes: number): Promise<boolean>;
  describe(runtime: Runtime, megabytes: number): string;
}

const STORES: Store[] = [
  {
    key: 'space:disk',
    lowMb: 1000,
    async hasSpaceFor({ config }, bytes) {
      // A controller that runs alone need not have a data folder.
      const disk = await statfs(config.DROVER_DATA_DIR).catch(() => null);
      return !disk || disk.bavail * disk.bsize >= bytes;
    },
    describe: ({ config }, megabytes) =>
      `The disk of ${config.DROVER_DATA_DIR} has less than ${megabytes} MB free. ` +
      'Once it is full, nothing can be recorded. Free some space, or grow the disk.',
  },
  {
    key: 'space:jetstream',
    lowMb: 500,
    hasSpaceFor: ({ bus }, bytes) => bus.hasSpaceFor(bytes),
    describe: (_, megabytes) =>
      `JetStream is within ${megabytes} MB of its storage limit, at which nothing can be recorded. ` +
      "Raise NATS's max_file_store or the account's limit, and see that its disk has the room.",
  },
];

/** Tells of low space while there is still room for the alert. */
export async function checkSpace(runtime: Runtime, decider: Decider): Promise<void> {
  for (const store of STORES) {
    const { key, lowMb } = store;
    const hasRoom = (megabytes: number) => store.hasSpaceFor(runtime, megabytes * MB);
    // With a margin, so that a figure that hovers at the line pages once.
    if (await hasRoom(1.1 * lowMb)) {
      await decider.execute('service.clear_alert', { key });
      continue;
    }
    if (await hasRoom(lowMb)) continue;
    const isCritical = !(await hasRoom(lowMb / 5));
    await decider.execute('service.alert', {
      key,
      severity: isCritical ? 'critical' : 'warning',
      message: store.describe(runtime, isCritical ? lowMb / 5 : lowMb),
      standing: true,
    });
  }
}
