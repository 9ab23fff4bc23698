// Applies the other rules to what the marketplace shows, in a listing or in a look-up.
import { Map } from 'immutable';
import { z } from 'zod';
import { after, answer, inTurn, rule, type Context } from '../decision';
import type { NewEvent } from '../events';
import * as field from '../model/fields';
import { claimedVastId, Listing, Rental } from '../model/rental';
import { nextSighting } from '../observed';
import { instanceRenting, instancesWhere, type Fleet } from '../state/fleet';
import { isLive, isOurLaunch, openClaim, tokenHashOf } from '../state/instance';
import { writeOffUnmade } from './create';
import { confirmGone } from './destroy';
import { checkRentalStatus } from './health';
import { holdToAgreedPrice } from './launch';
import { sinceItsStart } from './ledger';
import { withMarket } from './market-status';
import {
  adoptToDestroy,
  alertAboutRental,
  dropClaims,
  isStray,
  killFalseClaims,
  reconcile,
} from './ownership';

/** Takes in a whole listing, and answers with the ids that only a look-up can settle. */
export const reportListing = rule(
  Listing,
  (fleet, listing, context) => {
    const { now, observed } = context;
    const steps = listing.rentals.flatMap((rental) => [
      (current: Fleet) => holdToAgreedPrice(current, rental, context),
      (current: Fleet) => reconcile(current, rental, context),
      (current: Fleet) => {
        const instance = instanceRenting(current, rental.vast_id);
        const sighting = nextSighting(observed, rental, listing.started_at);
        return instance ? checkRentalStatus(current, instance, sighting, context) : [];
      },
    ]);
    const events = inTurn(fleet, now, [
      ...steps,
      // The clock may have been set back since.
      (current) => writeOffUnmade(current, Math.min(listing.started_at, now), context),
      (current) => killFalseClaims(current, context),
    ]);
    return answer({ look_up: idsToLookUp(after(fleet, events, now), listing.rentals) }, ...events);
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

function idsToLookUp(fleet: Fleet, rentals: Rental[]): number[] {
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

/** `rental` is null only when vast.ai clearly said that the id is gone. An error is not reported. */
export const reportLookUp = rule(
  z.object({ vast_id: field.id, rental: Rental.nullable(), was_listed: z.boolean().default(true) }),
  (fleet, { vast_id, rental, was_listed }, context) => {
    // vast.ai denies a young rental, and that answer can come after it has been shown.
    if (!rental && !was_listed && instanceRenting(fleet, vast_id)?.listed)
      return answer({ billing: true });
    const events = inTurn(fleet, context.now, [
      (current) => (rental ? holdToAgreedPrice(current, rental, context) : []),
      (current) =>
        rental ? reconcile(current, rental, context) : confirmGone(current, vast_id, context),
      (current) => (rental ? checkFound(current, rental, context) : []),
      (current) => dropClaims(current, vast_id, rental !== null, context),
    ]);
    const billing = instanceRenting(after(fleet, events, context.now), vast_id) !== undefined;
    return answer({ billing }, ...events);
  },
);

function checkFound(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const instance = instanceRenting(fleet, rental.vast_id);
  if (instance) {
    const sighting = nextSighting(context.observed, rental, context.now);
    return checkRentalStatus(fleet, instance, sighting, context);
  }
  if (fleet.frozen || !isStray(fleet, rental)) return [];
  const reason = 'it turned up late, or twice, for a launch that no longer awaited it';
  const details = { actor: 'provisioner', cause: 'launch_failed', reason } as const;
  const began = sinceItsStart(rental, context.now);
  return [
    ...adoptToDestroy(fleet, rental, { ...details, ...began }, context).events,
    ...alertAboutRental(fleet, rental, `is being destroyed: ${reason}`, context.now),
  ];
}
