import { Map } from 'immutable';
import { newEvent, type NewEvent } from '../../events';
import { claimedVastId } from '../../model/labels';
import { Listing, type Rental } from '../../model/rental';
import { SECOND, type Instant } from '../../model/time';
import type { Observed, Sighting } from '../../observed/observed';
import { instanceLabelled, instanceRenting, instancesWhere, type Fleet } from '../../state/fleet';
import { isLive, isOurLaunch, openClaim, tokenHashOf } from '../../state/instance';
import { after, answer, inTurn, rule, type Context } from '../decision';
import { about, destroyed, kill } from '../transitions';
import { judgeCondition, statusOf } from './condition';
import { account, holdToAgreedPrice, isStray } from './ownership';
import { withMarket } from './state';

/** Takes in a whole listing, and answers with the ids that only a look-up can settle. */
export const reportListing = rule(
  Listing,
  (fleet, listing, context) => {
    const { now, observed } = context;
    const steps = listing.rentals.flatMap((rental) => [
      (current: Fleet) => holdToAgreedPrice(current, rental, context),
      (current: Fleet) => account(current, rental, context),
      (current: Fleet) => {
        const instance = instanceRenting(current, rental.vast_id);
        const sighting = nextSighting(observed, rental, listing.started_at);
        return instance ? judgeCondition(current, instance, sighting, context) : [];
      },
    ]);
    const events = inTurn(fleet, now, [
      ...steps,
      // The clock may have been set back since.
      (current) => writeOffUnmade(current, Math.min(listing.started_at, now), context),
      (current) => dismissImpostors(current, context),
    ]);
    return answer({ look_up: inDoubt(after(fleet, events, now), listing.rentals) }, ...events);
  },
  (observed, { rentals, started_at }, fleet, now) => {
    const sightings = Map(
      rentals.map((one) => [one.vast_id, nextSighting(observed, one, started_at)]),
    );
    const dropped = observed.sightings.filter((_, id) => !sightings.has(id)).map(({ at }) => at);
    return {
      ...withMarket(observed, { status: 'readable', problem: null, key_rejected: false }, now),
      sightings,
      delisted: observed.delisted.merge(dropped).filter((_, id) => fleet.by_vast_id.has(id)),
    };
  },
);

export function nextSighting(observed: Observed, rental: Rental, seenAt: Instant): Sighting {
  const last = observed.sightings.get(rental.vast_id);
  if (!last || statusOf(last.rental) !== statusOf(rental)) {
    return { rental, at: seenAt, status_since: seenAt, times: 1 };
  }
  // A listing whose answer was lost comes again, and is no second witness.
  return {
    ...last,
    rental,
    at: seenAt,
    times: last.times + (seenAt === last.status_since ? 0 : 1),
  };
}

/** A create call with no clear answer made nothing, if its label has not shown for so long. */
function writeOffUnmade(fleet: Fleet, listedAt: Instant, context: Context): NewEvent[] {
  const longAgo = listedAt - fleet.settings.register_timeout_s * SECOND;
  return instancesWhere(
    fleet,
    ({ kill: killed, launch, attempt, rental }) =>
      // With no attempt, a crash came between the kill and the end of its record.
      killed !== null && launch !== null && !rental && (!attempt || attempt.at <= longAgo),
  ).map((instance) => destroyed(instance, 'no rental ever showed its label', context));
}

/** A worker may name a rental of ours before we learn its id. One rental is one live record. */
function dismissImpostors(fleet: Fleet, context: Context): NewEvent[] {
  if (fleet.frozen) return [];
  return instancesWhere(fleet, isOurLaunch).flatMap(({ uuid, rental }) => {
    const impostor = rental && instanceLabelled(fleet, `C.${rental.vast_id}`);
    if (!impostor || impostor.rental) return [];
    const reason = `its label names the rental of ${uuid}`;
    return [
      ...kill(fleet, impostor, { actor: 'controller', cause: 'manual', reason }, context),
      newEvent('drover.instance.unlinked', impostor.uuid, about(impostor, 'controller')),
    ];
  });
}

function inDoubt(fleet: Fleet, rentals: Rental[]): number[] {
  const listed = new Set(rentals.map(({ vast_id }) => vast_id));
  const ours = instancesWhere(fleet, () => true).flatMap((instance) => {
    const { rental } = instance;
    // A create's answer was lost, and its worker has said where it runs. The label will prove it.
    if (!rental && isOurLaunch(instance)) return claimedVastId(instance.label) ?? [];
    // Its worker cannot get in until the marketplace has shown its token.
    if (rental && isLive(instance) && isOurLaunch(instance) && !tokenHashOf(instance))
      return rental.vast_id;
    // Killed rentals are looked up as they are destroyed.
    if (isLive(instance)) return rental && !listed.has(rental.vast_id) ? [rental.vast_id] : [];
    return openClaim(instance) ?? [];
  });
  const strays = rentals.filter((rental) => isStray(fleet, rental)).map(({ vast_id }) => vast_id);
  return [...new Set([...ours, ...strays])];
}
