import { newEvent, type NewEvent } from '../../events';
import { parseRentalLabel } from '../../model/labels';
import { RentalFacts, type Rental } from '../../model/rental';
import type { Instant } from '../../model/time';
import { usd } from '../../money/budget';
import { instanceLabelled, instanceRenting, isKnown, type Fleet } from '../../state/fleet';
import { isLive, isOurLaunch, isOwn, openClaim, type Instance } from '../../state/instance';
import { adopted } from '../adopt';
import { raise } from '../alerts';
import { billingSeen } from '../billing';
import type { Context } from '../decision';
import { distrustLogOver } from '../freeze';
import { about, aboutRental, kill, rented, sinceItsStart } from '../transitions';
import { isDown } from './condition';

/** Brings the record of one rental up to date, or gives it one if it is ours. */
export function account(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const { now } = context;
  const known = instanceRenting(fleet, rental.vast_id);
  if (known) return refresh(fleet, known, rental, context);

  const uuid = launchedAs(fleet, rental);
  if (uuid === null) {
    const worker = workerOn(fleet, rental);
    return worker ? [rented(worker, RentalFacts.parse(rental))] : [];
  }
  if (!isKnown(fleet, uuid)) {
    const reason = "it has this fleet's label, and the log had no record of it";
    return [
      ...distrustLogOver(fleet, rental),
      adopted(uuid, rental, { actor: 'provisioner', reason, ...sinceItsStart(rental, now) }),
    ];
  }
  const launch = fleet.instances.get(uuid);
  if (!launch || launch.rental || !isOurLaunch(launch)) return [];
  return [
    rented(launch, RentalFacts.parse(rental), launch.attempt ? {} : sinceItsStart(rental, now)),
    ...(launch.kill ? surprise(fleet, rental, `turned up after ${uuid} was killed`, now) : []),
  ];
}

/** An offer and its rental may round the price of the disk differently. */
const PRICE_TOLERANCE = 1.05;

/** vast.ai takes no price ceiling, so a host can raise its price between the quote and the create. */
export function holdToAgreedPrice(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const instance = fleet.instances.get(launchedAs(fleet, rental) ?? '');
  const [price, agreed] = [rental.dph_total ?? 0, instance?.launch?.max_dph ?? Infinity];
  if (!instance || instance.listed || !isLive(instance)) return [];
  if (price <= agreed * PRICE_TOLERANCE) return [];
  const reason = `it was rented at ${usd(price)} an hour, and ${usd(agreed)} was agreed`;
  return kill(fleet, instance, { actor: 'provisioner', cause: 'launch_failed', reason }, context);
}

/** It has our label, but its launch has ended or has another rental. */
export function isStray(fleet: Fleet, rental: Rental): boolean {
  const uuid = launchedAs(fleet, rental);
  return uuid !== null && isKnown(fleet, uuid) && !instanceRenting(fleet, rental.vast_id);
}

export const surprise = (
  fleet: Fleet,
  { vast_id }: Rental,
  what: string,
  now: Instant,
): NewEvent[] =>
  raise(
    fleet,
    {
      key: `rental:${vast_id}`,
      severity: 'warning',
      message: `Rental ${vast_id} ${what}.`,
      standing: false,
    },
    now,
  );

function launchedAs(fleet: Fleet, { label }: Rental): string | null {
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

const FACTS = Object.keys(RentalFacts.shape) as (keyof RentalFacts)[];

function refresh(fleet: Fleet, instance: Instance, seen: Rental, context: Context): NewEvent[] {
  const known = instance.rental;
  // A row that omits a field has not changed it.
  const news = FACTS.filter((key) => (seen[key] ?? known?.[key]) !== known?.[key]);
  // A stopped rental may be listed for less than it can cost again.
  const dph = Math.max(seen.dph_total || instance.dph, isDown(instance, seen) ? instance.dph : 0);
  const billing = billingSeen(fleet, instance, seen, context);
  const isSame = instance.listed && news.length === 0 && dph === instance.dph && !billing.billed;
  if (!known || isSame) return [];
  const rental = { ...known, ...Object.fromEntries(news.map((key) => [key, seen[key]])) };
  const data = { ...aboutRental(about(instance, 'provisioner'), rental), dph, rental, ...billing };
  return [newEvent('drover.instance.rental_changed', instance.uuid, data)];
}
