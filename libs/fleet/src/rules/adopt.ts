import { fact, type Fact } from '../events';
import type { Actor } from '../model/lifecycle';
import { RentalFacts } from '../model/rental';
import type { Fleet } from '../state/fleet';
import { inTurn, type Context } from './decision';
import { aboutRental, kill, type Verdict } from './transitions';

type Found = RentalFacts & { label?: string | null };

export function adopted(
  { settings }: Fleet,
  uuid: string,
  found: Found,
  { actor, reason }: { actor: Actor; reason: string },
): Fact {
  const label = found.label ?? `C.${found.vast_id}`;
  const unknown = { actor, label, machine_id: null, gpu_name: null, num_gpus: null, dph: 0 };
  return fact('drover.instance.adopted', uuid, {
    ...aboutRental(unknown, found),
    rental: RentalFacts.parse(found),
    min_rate: settings.min_rate,
    reason,
  });
}

/** Gives a rental a record in order to destroy it, so that it is billed and confirmed like any. */
export function adoptToDestroy(
  fleet: Fleet,
  found: Found,
  verdict: Verdict,
  context: Context,
): { uuid: string; facts: Fact[] } {
  const uuid = context.newId();
  const facts = inTurn(fleet, context.now, [
    () => [adopted(fleet, uuid, found, verdict)],
    ({ instances }) => {
      const instance = instances.get(uuid);
      return instance ? kill(instance, verdict, context) : [];
    },
  ]);
  return { uuid, facts };
}
