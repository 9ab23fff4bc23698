import { SetupError } from '@drover/config';
import { DAY, HOUR } from '@drover/fleet';
import { nanos, NatsError, type JetStreamManager, type StreamConfig } from 'nats';
import { messageOf } from '../errors';

const MB = 2 ** 20;
const STREAM_NOT_FOUND = 10059;

const limited = (age: number, megabytes: number, perSubject = -1): Partial<StreamConfig> => ({
  max_age: nanos(age),
  max_bytes: megabytes * MB,
  max_msgs_per_subject: perSubject,
});

/** FLEET is kept for ever. Every other stream is limited, so that none can crowd it out. */
export const STREAMS = {
  FLEET: { subjects: ['fleet.>'] },
  THREAD: { subjects: ['thread.>'], ...limited(90 * DAY, 128) },
  DEMAND: { subjects: ['demand.>'], ...limited(30 * DAY, 128) },
  TELEMETRY: { subjects: ['telemetry.>'], ...limited(7 * DAY, 256, 120) },
  LOGS: { subjects: ['logs.>'], ...limited(7 * DAY, 512, 2000) },
  RUNS: { subjects: ['runs.>'], ...limited(90 * DAY, 256) },
  MARKET: { subjects: ['market.>'], ...limited(7 * DAY, 32, 1) },
  CHECKPOINTS: { subjects: ['checkpoint.>'], max_msgs_per_subject: 1 },
  SNAPSHOTS: { subjects: ['snapshot.>'] },
  // Last, so that a service that holds a lease knows that every stream is there.
  LEASES: { subjects: ['lease.>'], ...limited(HOUR, 1, 1) },
} satisfies Record<string, Partial<StreamConfig>>;

export type StreamName = keyof typeof STREAMS;
export const STREAM_NAMES = Object.keys(STREAMS) as StreamName[];

/** FLEET's description from the moment that a restore creates it until the restore is whole. */
export const BEING_RESTORED = 'An unfinished restore';

/** Noted on a FLEET that was made in the place of a lost one. */
export interface Loss {
  found_at: string;
  fleet_id?: string;
}

export function lossOf({ metadata }: StreamConfig): Loss | null {
  return metadata?.loss ? (JSON.parse(metadata.loss) as Loss) : null;
}

/**
 * Creates the streams that are missing, and gives their names. One that exists keeps the limits
 * that its owner gave it.
 */
export async function createStreams(manager: JetStreamManager, num_replicas: number, loss?: Loss) {
  const made: StreamName[] = [];
  for (const name of STREAM_NAMES) {
    const note = name === 'FLEET' && loss && { metadata: { loss: JSON.stringify(loss) } };
    const { config, isNew } = await ensureStream(manager, name, { num_replicas, ...note });
    if (config.description === BEING_RESTORED) throw unfinishedRestore();
    if (isNew) made.push(name);
  }
  return made;
}

export async function ensureStream(
  manager: JetStreamManager,
  name: StreamName,
  config: Partial<StreamConfig>,
): Promise<{ config: StreamConfig; isNew: boolean }> {
  try {
    const existing = await streamInfo(manager, name);
    const info = existing ?? (await manager.streams.add({ name, ...STREAMS[name], ...config }));
    return { config: info.config, isNew: !existing };
  } catch (error) {
    const advice = /TIMEOUT/.test(messageOf(error))
      ? ''
      : ' NATS needs JetStream, and 2 GB for it.';
    throw new SetupError(`Cannot open the stream ${name} (${messageOf(error)}).${advice}`);
  }
}

export const streamInfo = (manager: JetStreamManager, name: StreamName) =>
  manager.streams.info(name).catch((error: unknown) => {
    if (apiErrorCode(error) !== STREAM_NOT_FOUND) throw error;
    return null;
  });

export const unfinishedRestore = (): SetupError =>
  new SetupError(
    'The log is only part of a backup: a restore is under way, or was interrupted. Run `drover restore` again.',
  );

export const apiErrorCode = (error: unknown): number | undefined =>
  error instanceof NatsError ? error.api_error?.err_code : undefined;
