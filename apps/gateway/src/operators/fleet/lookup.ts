import type { ReplyOf } from '@drover/api';
import {
  claimedVastId,
  instancesWhere,
  isKnown,
  isOutbid,
  mayBeBilling,
  parseRentalLabel,
  type Fleet,
  type Instance,
} from '@drover/fleet';
import type { ReadModel } from '@drover/read-model';

const MOST_ENDED = 100;

type Named = Pick<Instance, 'uuid' | 'label' | 'rental'>;

const rentalIn = (name: string): number | null =>
  claimedVastId(`C.${name.replace(/^(c\.|#)/i, '')}`);

const uuidIn = (name: string): string => parseRentalLabel(name)?.uuid ?? name.toLowerCase();

/** Every name that Drover prints: the start of a uuid, a label, whole or cut short, a rental's id. */
function hasName(name: string, { uuid, label, rental }: Named): boolean {
  const isLabel = name.endsWith('…') ? label.startsWith(name.slice(0, -1)) : label === name;
  const id = rentalIn(name);
  const isRental = id !== null && id === (rental?.vast_id ?? claimedVastId(label));
  return isLabel || isRental || uuid.toLowerCase().startsWith(uuidIn(name));
}

export function lookUp(fleet: Fleet, name = ''): ReplyOf<'roster'> {
  // A label is its host's word, and must not capture a command that gives a whole uuid.
  const isUuid = isKnown(fleet, name);
  const named = instancesWhere(fleet, (one) => (isUuid ? one.uuid === name : hasName(name, one)));
  const instances = named.map((instance) => {
    const { uuid, label, state, gpu_name, num_gpus, dph, bid = null } = instance;
    const [outbid, billing] = [isOutbid(instance), mayBeBilling(instance)];
    return { uuid, label, state, gpu_name, num_gpus, dph, bid, outbid, billing };
  });
  if (isUuid) return { instances, ended: named.length > 0 ? [] : [name] };

  // The id of a rental that has ended may also begin the uuid of a live one.
  const id = rentalIn(name);
  const wantsRental = id !== null && !named.some(({ rental }) => rental?.vast_id === id);
  // A search unpacks all of history.
  if (name === '' || (named.length > 0 && !wantsRental)) return { instances, ended: [] };
  const ended = Array.from(fleet.ended).filter(
    ([uuid, { vast_id }]) =>
      (wantsRental && vast_id === id) ||
      (named.length === 0 && uuid.toLowerCase().startsWith(uuidIn(name))),
  );
  return { instances, ended: ended.slice(0, MOST_ENDED).map(([uuid]) => uuid) };
}

/** For what the folded log does not keep, such as the label of an instance that has ended. */
export async function endedByName(model: ReadModel, name: string): Promise<string[]> {
  const uuids: string[] = [];
  for await (const page of model.instances.scan()) {
    uuids.push(...page.filter((record) => hasName(name, record)).map(({ uuid }) => uuid));
    if (uuids.length >= MOST_ENDED) break;
  }
  return uuids.slice(0, MOST_ENDED);
}
