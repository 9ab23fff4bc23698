import type { Comparison } from '@drover/api';
import type { ObservedView } from '@drover/bus';
import {
  budgetOf,
  isLive,
  isWorking,
  rfc3339,
  spentBetween,
  unknownBetween,
  usd,
  type Fleet,
  type Instance,
  type Instant,
} from '@drover/fleet';
import type { Market } from '../sources/observations';
import { timeOrNull } from '../times';
import { foreignRentals, otherFleetOf } from './rows';

type Difference = Pick<Comparison['differences'][number], 'kind' | 'text'>;

interface Sources {
  fleet: Fleet;
  /** Those that have not ended, and those that have since the freeze. */
  instances: readonly Instance[];
  market: Market;
  observed: ObservedView | null;
  now: Instant;
}

/** What an operator needs to know before confirming the log. */
export function comparisonOf(sources: Sources): Comparison {
  const { fleet, instances, market, now } = sources;
  const rentals = instances.filter(({ rental, launch }) => rental ?? launch);
  const differences = rentals.flatMap((instance) => {
    const found = differenceOf(instance, sources);
    const { uuid, rental } = instance;
    return found ? [{ vast_id: rental?.vast_id ?? null, uuid, ...found }] : [];
  });
  const unmanaged = foreignRentals(instances, market).map((rental) => {
    const other = otherFleetOf(rental, fleet.id);
    const whose = other ? `rented by the Drover fleet ${other}` : "not this fleet's";
    const text = `In the account, and ${whose}. It is left alone.`;
    return { vast_id: rental.vast_id, uuid: null, kind: 'unmanaged' as const, text };
  });
  return {
    frozen: fleet.frozen,
    total_dph: budgetOf(fleet, now).total_dph,
    listed_at: timeOrNull(market.listed_at),
    matching: rentals.length - differences.length,
    differences: [...differences, ...unmanaged],
  };
}

function differenceOf(
  instance: Instance,
  { fleet, market, observed, now }: Sources,
): Difference | null {
  const { uuid, rental, origin, created_at, billed_from, ended_at, last_seen, kill } = instance;
  const spent = usd(spentBetween(instance, 0, now));
  if (ended_at !== null) {
    const more = `, and up to ${usd(unknownBetween(instance, 0, now))} more that is unknown`;
    const text = last_seen
      ? `Gone, at some time after ${rfc3339(last_seen)}. It cost ${spent}${more}.`
      : `Gone. It cost ${spent}.`;
    return { kind: 'gone', text };
  }
  if (market.listed_at === null) return { kind: 'unknown', text: 'The account cannot be read.' };
  if (!market.rentals.has(rental?.vast_id ?? 0)) {
    return { kind: 'unlisted', text: "In the log, and not in the account's listing." };
  }
  if (!isLive(instance)) {
    return { kind: 'killed', text: `Killed (${kill?.reason ?? ''}). It will be destroyed.` };
  }
  const isHeard = observed?.worker_health[uuid] !== undefined;
  const silence = 'Its worker has not reported here.';
  if (origin === 'adopted' && created_at >= (fleet.frozen_at ?? now)) {
    const since = `It has cost ${spent} since ${rfc3339(billed_from ?? now)}, and its traffic is unknown.`;
    return {
      kind: 'adopted',
      text: `Not in the log, and adopted. ${since}${isHeard ? '' : ` ${silence}`}`,
    };
  }
  return isWorking(instance) && instance.reporting && !isHeard
    ? { kind: 'unheard', text: silence }
    : null;
}
