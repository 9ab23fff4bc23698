import type { ReplyOf } from '@drover/api';
import { instancesWhere, mayBeBilling, type Fleet } from '@drover/fleet';

const MOST_ENDED = 100;

export function rosterOf(fleet: Fleet, prefix = ''): ReplyOf<'roster'> {
  const fits = (uuid: string) => uuid.toLowerCase().startsWith(prefix.toLowerCase());
  const instances = instancesWhere(fleet, ({ uuid }) => fits(uuid)).map((instance) => {
    const { uuid, label, state, gpu_name, num_gpus, dph } = instance;
    return { uuid, label, state, gpu_name, num_gpus, dph, billing: mayBeBilling(instance) };
  });
  if (prefix === '' || instances.length > 0) return { instances, ended: [] };
  // A search unpacks all of history, and a whole uuid needs none.
  const ended = fleet.ended.has(prefix) ? [prefix] : Array.from(fleet.ended, ([uuid]) => uuid);
  return { instances, ended: ended.filter(fits).slice(0, MOST_ENDED) };
}
