import { newEvent, type NewEvent } from '../../events';
import type { KillCause } from '../../model/lifecycle';
import type { Fleet } from '../../state/fleet';
import type { Instance } from '../../state/instance';

/** An action ends as its launch did. One that was rented and then not wanted has not failed. */
export function failedAction(
  fleet: Fleet,
  { uuid, launch, rental, running_at }: Instance,
  { cause, reason }: { cause: KillCause; reason: string },
): NewEvent[] {
  const isUnwanted = rental !== null && (cause === 'manual' || cause === 'scaled_down');
  if (launch?.actor !== 'agent' || running_at !== null || isUnwanted) return [];
  const action = fleet.actions.findLast((one) => one.kind === 'launch' && one.uuid === uuid);
  if (action?.status !== 'done') return [];
  const { id } = action;
  const refusal = { code: cause, message: reason };
  return [
    newEvent('drover.action.settled', id, {
      actor: 'controller',
      id,
      status: 'failed',
      uuid,
      refusal,
    }),
  ];
}
