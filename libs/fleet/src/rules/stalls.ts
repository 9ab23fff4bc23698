import type { Context } from '../decision';
import type { NewEvent } from '../events';
import type { Demand } from '../model/demand';
import { sum } from '../model/figures';
import { HOUR } from '../model/time';
import { freshDemand } from '../observed';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isOwn, takesWork, type Instance } from '../state/instance';
import { kill } from '../transitions';
import { workerAt } from './curio-nodes';
import { isSilent } from './reachability';

const STALLED_AFTER = HOUR;

/** Counted back from when a gateway last listened, since no report of a proof has come after. */
const anHourBefore = ({ observed }: Context) => observed.listened_until - STALLED_AFTER;

/** Kills workers that look alive, and complete nothing while others do and work waits. */
export function killStalled(fleet: Fleet, context: Context): NewEvent[] {
  const { observed, now } = context;
  const demand = freshDemand(observed, fleet.settings, now);
  const anHourAgo = anHourBefore(context);
  const observedSince = Math.max(observed.work_waiting_since ?? now, observed.listening_since);
  if (!demand || observedSince > anHourAgo) return [];

  const running = instancesWhere(fleet, ({ state }) => state === 'running');
  const completed = (instance: Instance) => completedLately(fleet, instance, demand, context);
  if (!running.some(completed)) return [];
  const reason = 'it completed nothing for an hour, while others did and work waited';
  const backAt = ({ uuid, resumed_at = 0 }: Instance) =>
    Math.max(resumed_at, observed.worker_health.get(uuid)?.back_at ?? 0);
  return running
    .filter(takesWork)
    .filter((one) => Math.max(one.entered_at, backAt(one), one.held_until ?? 0) <= anHourAgo)
    .filter((instance) => !isSilent(fleet, instance, context))
    .filter((instance) => !isOwn(instance) && completed(instance) === false)
    .flatMap((instance) => {
      // A custom worker cannot take the dispatcher's jobs. It is of no use, but may be sound.
      const fault = !instance.jobs && demand.source === 'dispatcher' ? 'launch' : 'machine';
      return kill(
        fleet,
        instance,
        { actor: 'controller', cause: 'unhealthy', reason, fault },
        context,
      );
    });
}

/** Null if nobody has counted. The queue's count goes before the host's, which could be a lie. */
function completedLately(
  fleet: Fleet,
  instance: Instance,
  demand: Demand,
  context: Context,
): boolean | null {
  const anHourAgo = anHourBefore(context);
  // One that asks for jobs is judged by those that it gets, and may be getting none.
  if (instance.jobs && fleet.attached) {
    if (context.observed.loans.absent.has(instance.uuid)) return false;
    return (instance.jobs.proved_at ?? 0) > anHourAgo || null;
  }

  const seenByQueue = demand.provers?.filter((node) => workerAt(fleet, node) === instance) ?? [];
  if (seenByQueue.length > 0) return sum(seenByQueue.map(({ completed }) => completed)) > 0;

  const health = context.observed.worker_health.get(instance.uuid);
  if ((health?.progressed_at ?? 0) > anHourAgo) return true;
  return (health?.counting_since ?? Infinity) <= anHourAgo ? false : null;
}
