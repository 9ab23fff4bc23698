import type { Fleet } from '@drover/fleet';

/** What many workers can use, and hosts can read. The own token never leaves the operator's hands. */
export type SharedToken = 'join' | 'none';

export const isShared = (auth: unknown): auth is SharedToken => auth === 'join' || auth === 'none';

/** Whether the marketplace has ever shown a rental for it. Such a worker is not made up. */
export const isConfirmed = ({ instances, ended }: Fleet, uuid: string): boolean =>
  (instances.get(uuid)?.rental?.vast_id ?? ended.get(uuid)?.vast_id ?? null) !== null;
