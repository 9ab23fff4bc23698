import { newEvent, type NewEvent } from '../events';
import type { Actor } from '../model/lifecycle';
import { RentalFacts, type Rental } from '../model/rental';
import type { Fleet } from '../state/fleet';
import { inTurn, type Context } from './decision';
import { aboutRental, killEvenIfFrozen, type Verdict } from './transitions';

type Found = RentalFacts & Partial<Rental>;

interface Adoption {
  actor: Actor;
  reason: string;
  billed_from?: string;
}

export function adopted(uuid: string, found: Found, { actor, ...adoption }: Adoption): NewEvent {
  const label = found.label ?? `C.${found.vast_id}`;
  const unknown = { actor, label, machine_id: null, gpu_name: null, num_gpus: null, dph: 0 };
  return newEvent('drover.instance.adopted', uuid, {
    ...aboutRental(unknown, found),
    rental: RentalFacts.parse(found),
    // The gate of its own launch. Today's could fail a machine that passed that one.
    min_rate: found.min_rate ?? 0,
    ...adoption,
  });
}

/** Gives a rental a record in order to destroy it, so that it is billed and confirmed like any. */
export function adoptToDestroy(
  fleet: Fleet,
  found: Found,
  { billed_from, ...verdict }: Verdict & Adoption,
  context: Context,
): { uuid: string; events: NewEvent[] } {
  const uuid = context.newId();
  const { actor, reason } = verdict;
  const events = inTurn(fleet, context.now, [
    () => [adopted(uuid, found, { actor, reason, billed_from })],
    (current) => {
      const instance = current.instances.get(uuid);
      return instance ? killEvenIfFrozen(current, instance, verdict, context) : [];
    },
  ]);
  return { uuid, events };
}
