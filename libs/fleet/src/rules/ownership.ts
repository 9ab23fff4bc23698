// Which rentals are this fleet's. Only those get a record, and only a rental with a record is ever
// destroyed, so someone else's is safe unless an operator forces its kill.
import { inTurn, type Context } from '../decision';
import { newEvent, type NewEvent } from '../events';
import type { Actor } from '../model/lifecycle';
import { parseRentalLabel, RentalFacts, type Rental } from '../model/rental';
import { SECOND, type Instant } from '../model/time';
import {
  instanceLabelled,
  instanceRenting,
  instancesWhere,
  isKnown,
  type Fleet,
} from '../state/fleet';
import {
  isChangingBid,
  isLive,
  isOurLaunch,
  isOwn,
  openClaim,
  type Instance,
} from '../state/instance';
import {
  about,
  aboutLabel,
  aboutRental,
  kill,
  killEvenIfFrozen,
  rented,
  type KillDetails,
} from '../transitions';
import { raise } from './alerts';
import { bidNews, bidOf, dphAtBid } from './bid-prices';
import { freezeForUnknownRental } from './freeze';
import { isDown } from './health';
import { billingSeen, sinceItsStart } from './ledger';

/** Brings the record of one rental up to date, or gives it one if it is ours. */
export function reconcile(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const { now } = context;
  const known = instanceRenting(fleet, rental.vast_id);
  if (known) return refresh(fleet, known, rental, context);

  const uuid = launchedAs(fleet, rental);
  if (uuid === null) {
    const worker = workerOn(fleet, rental);
    return worker ? [rented(worker, RentalFacts.parse(rental), bidOf(rental))] : [];
  }
  if (!isKnown(fleet, uuid)) {
    const reason = "it has this fleet's label, and the log had no record of it";
    return [
      ...freezeForUnknownRental(fleet, rental),
      adopted(uuid, rental, { actor: 'provisioner', reason, ...sinceItsStart(rental, now) }),
    ];
  }
  const launch = fleet.instances.get(uuid);
  if (!launch || launch.rental || !isOurLaunch(launch)) return [];
  return [
    rented(launch, RentalFacts.parse(rental), launch.attempt ? {} : sinceItsStart(rental, now)),
    ...(launch.kill
      ? alertAboutRental(fleet, rental, `turned up after ${uuid} was killed`, now)
      : []),
  ];
}

export function launchedAs(fleet: Fleet, { label }: Pick<Rental, 'label'>): string | null {
  const ours = parseRentalLabel(label);
  return ours?.fleet_id === fleet.id ? ours.uuid : null;
}

/** The worker, started by hand, that runs on this rental. */
function workerOn(fleet: Fleet, rental: Rental): Instance | undefined {
  if (parseRentalLabel(rental.label)) return undefined;
  const worker =
    instanceLabelled(fleet, `C.${rental.vast_id}`) ??
    instanceLabelled(fleet, rental.label ?? '') ??
    fleet.instances.find((killed) => killed.kill !== null && openClaim(killed) === rental.vast_id);
  if (!worker || worker.rental || isOwn(worker)) return undefined;
  // A label alone could name the owner's training job.
  const isOurs = worker.origin === 'imported' || sameImage(rental.image, fleet.settings.image);
  return isOurs ? worker : undefined;
}

function sameImage(one: string | null, other: string | null): boolean {
  const short = (image: string) => image.replace(/^docker\.io\//, '').replace(/:latest$/, '');
  return one !== null && other !== null && short(one) === short(other);
}

/** It has our label, but its launch has ended or has another rental. */
export function isStray(fleet: Fleet, rental: Rental): boolean {
  const uuid = launchedAs(fleet, rental);
  return uuid !== null && isKnown(fleet, uuid) && !instanceRenting(fleet, rental.vast_id);
}

/** A worker may name a rental of ours before we learn its id. One rental is one live record. */
export function killFalseClaims(fleet: Fleet, context: Context): NewEvent[] {
  if (fleet.frozen) return [];
  return instancesWhere(fleet, isOurLaunch).flatMap(({ uuid, rental }) => {
    const claimant = rental && instanceLabelled(fleet, `C.${rental.vast_id}`);
    if (!claimant || claimant.rental) return [];
    const reason = `its label names the rental of ${uuid}`;
    return [
      ...kill(fleet, claimant, { actor: 'controller', cause: 'manual', reason }, context),
      newEvent('drover.instance.unlinked', claimant.uuid, about(claimant, 'controller')),
    ];
  });
}

const LISTINGS_TO_SHOW = 4;

/** Ends killed workers whose label names a rental that is not ours to destroy, or not there. */
export function dropClaims(
  fleet: Fleet,
  vastId: number,
  exists: boolean,
  { now }: Context,
): NewEvent[] {
  const patience = exists ? 0 : LISTINGS_TO_SHOW * fleet.settings.monitor_interval_s * SECOND;
  return instancesWhere(
    fleet,
    (one) => !isLive(one) && openClaim(one) === vastId && now - one.entered_at >= patience,
  ).map(unlinked);
}

/** With no marketplace to ask, no claim will ever be confirmed. */
export function dropAllClaims(fleet: Fleet, { observed }: Context): NewEvent[] {
  if (observed.market.status !== 'unconfigured') return [];
  return instancesWhere(fleet, (one) => !isLive(one) && openClaim(one) !== null).map(unlinked);
}

const unlinked = (instance: Instance): NewEvent =>
  newEvent('drover.instance.unlinked', instance.uuid, about(instance, 'provisioner'));

type Found = RentalFacts & Partial<Rental>;

interface Adoption {
  actor: Actor;
  reason: string;
  billed_from?: string;
}

function adopted(uuid: string, found: Found, { actor, ...adoption }: Adoption): NewEvent {
  const label = found.label ?? `C.${found.vast_id}`;
  return newEvent('drover.instance.adopted', uuid, {
    ...aboutRental(aboutLabel(label, actor), found),
    rental: RentalFacts.parse(found),
    // The gate of its own launch. Today's could fail a machine that passed that one.
    min_rate: found.min_rate ?? 0,
    ...bidOf(found),
    ...adoption,
  });
}

/** Gives a rental a record in order to destroy it, so that it is billed and confirmed like any. */
export function adoptToDestroy(
  fleet: Fleet,
  found: Found,
  { billed_from, ...details }: KillDetails & Adoption,
  context: Context,
): { uuid: string; events: NewEvent[] } {
  const uuid = context.newId();
  const { actor, reason } = details;
  const events = inTurn(fleet, context.now, [
    () => [adopted(uuid, found, { actor, reason, billed_from })],
    (current) => {
      const instance = current.instances.get(uuid);
      return instance ? killEvenIfFrozen(current, instance, details, context) : [];
    },
  ]);
  return { uuid, events };
}

export function alertAboutRental(fleet: Fleet, { vast_id }: Rental, what: string, now: Instant) {
  const alert = { key: `rental:${vast_id}`, message: `Rental ${vast_id} ${what}.` };
  return raise(fleet, { ...alert, severity: 'warning', standing: false }, now);
}

const RENTAL_FIELDS = Object.keys(RentalFacts.shape) as (keyof RentalFacts)[];

function refresh(fleet: Fleet, instance: Instance, seen: Rental, context: Context): NewEvent[] {
  const known = instance.rental;
  // A row that omits a field has not changed it.
  const news = RENTAL_FIELDS.filter((key) => (seen[key] ?? known?.[key]) !== known?.[key]);
  const dph = Math.max(seen.dph_total || instance.dph, leastDph(instance, seen));
  const more = {
    ...billingSeen(fleet, instance, seen, context),
    ...bidNews(instance, seen, context.now),
  };
  const hasNews = news.length + Object.keys(more).length > 0 || dph !== instance.dph;
  if (!known || (instance.listed && !hasNews)) return [];
  const rental = { ...known, ...Object.fromEntries(news.map((key) => [key, seen[key]])) };
  const data = { ...aboutRental(about(instance, 'provisioner'), rental), dph, rental, ...more };
  return [newEvent('drover.instance.rental_changed', instance.uuid, data)];
}

/** A row may show less than the rental can cost: it is stopped, or lags behind a change of bid. */
function leastDph(instance: Instance, seen: Rental): number {
  const { bid, dph } = instance;
  if (bid === undefined) return isDown(instance, seen) ? dph : 0;
  return isChangingBid(instance) ? dph : dphAtBid(instance, bid);
}
