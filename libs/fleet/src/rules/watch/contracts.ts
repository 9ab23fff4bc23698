import type { Fact } from '../../events';
import { rfc3339, SECOND } from '../../model/time';
import { instancesWhere, type Fleet } from '../../state/fleet';
import { isHeld, isLive } from '../../state/instance';
import type { Context } from '../decision';
import { draining, kill } from '../transitions';

/** vast.ai stops a rental when its contract ends, in mid-proof, and goes on billing its disk. */
export function watchContracts(fleet: Fleet, context: Context): Fact[] {
  if (fleet.frozen) return [];
  const { now } = context;
  const horizon = now + fleet.settings.drain_timeout_s * SECOND;
  return instancesWhere(fleet, isLive).flatMap((instance) => {
    const end = (instance.rental?.end_date ?? Infinity) * SECOND;
    // A date that had passed before the rental began is not that rental's.
    const isNear = end <= horizon && end > (instance.billed_from ?? now);
    if (!isNear || instance.state === 'draining' || isHeld(instance, now)) return [];
    const reason = `its contract ends at ${rfc3339(end)}`;
    return instance.state === 'running'
      ? [draining(instance, 'controller', reason)]
      : kill(fleet, instance, { actor: 'controller', cause: 'scaled_down', reason }, context);
  });
}
