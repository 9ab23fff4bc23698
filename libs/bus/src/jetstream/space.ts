import type { JetStreamManager } from 'nats';
import { apiErrorCode, STREAM_NAMES, streamInfo } from './setup';

/** An empty stream that exists for a moment. */
const TRIAL_STREAM = 'ROOM';
/** The account's limit, no peer in the cluster with space, and the server's limit. */
const REFUSALS = new Set<number | undefined>([10002, 10005, 10047]);

/**
 * Whether the streams can grow by that much within JetStream's storage limit. A server tells its
 * limit only to the system account, but it refuses anybody a reservation that goes beyond it.
 */
export async function hasSpaceFor(manager: JetStreamManager, bytes: number): Promise<boolean> {
  let [used, reserved, num_replicas] = [0, 0, 1];
  for (const name of STREAM_NAMES) {
    const info = await streamInfo(manager, name);
    used += info?.state.bytes ?? 0;
    reserved += Math.max(0, info?.config.max_bytes ?? 0);
    num_replicas = Math.max(num_replicas, info?.config.num_replicas ?? 1);
  }
  if (used + bytes <= reserved) return true;
  // A cluster counts what is used against a reservation. A single server counts only the others.
  const max_bytes = bytes + (num_replicas > 1 ? Math.min(0, used - reserved) : used - reserved);
  try {
    await manager.streams.add({ name: TRIAL_STREAM, max_bytes, num_replicas });
    return true;
  } catch (error) {
    // A cluster that lacks a server can place nothing, which says nothing about space.
    const isAboutSpace = /resource|storage/.test(String(error)) && !/offline/.test(String(error));
    if (REFUSALS.has(apiErrorCode(error)) && isAboutSpace) return false;
    throw error;
  } finally {
    await manager.streams.delete(TRIAL_STREAM).catch(() => false);
  }
}
