// A bid that loses its GPUs has not failed. It waits on its disk, and may resume unasked.
import { billedAs } from '@drover/marketplace/language';
import type { Context } from '../decision';
import { newEvent, type Billed, type NewEvent } from '../events';
import type { Vitals } from '../model/heartbeat';
import type { Rental } from '../model/rental';
import { SECOND, type Instant } from '../model/time';
import { nextSighting, sightingOf, type Sighting } from '../observed';
import type { Fleet } from '../state/fleet';
import { isBid, isOutbid, isWorking, type Instance } from '../state/instance';
import { about } from '../transitions';
import { ranOutOfCredit } from './blame';
import { hasContractEnded } from './contracts';
import { billingSeen, billingStarted } from './ledger';
import { isQuiet } from './reachability';

export const outbid = (
  instance: Instance,
  facts: { min_bid: number | null; billed?: Billed },
): NewEvent =>
  newEvent('drover.instance.outbid', instance.uuid, {
    ...about(instance, 'provisioner'),
    ...facts,
  });

/** What a row says of a bid's GPUs. Null if it is to be judged like any other rental's. */
export function checkBid(
  fleet: Fleet,
  instance: Instance,
  { rental, at }: Sighting,
  context: Context,
): NewEvent[] | null {
  if (!isBid(instance)) return null;
  const { uuid, outbid_at, resumed_at = 0 } = instance;
  const { observed, now } = context;
  // A listing that was asked for before the latest change knows nothing of it.
  if (at < (outbid_at ?? resumed_at)) return [];
  if (billedAs(rental) === 'offline') return null;
  if (isOutbid(instance)) {
    const resumed = newEvent('drover.instance.resumed', uuid, about(instance, 'provisioner'));
    return hasGpus(rental) ? [resumed] : [];
  }

  // A crashed container keeps its GPUs, and a dead host shows as offline. An empty account and a
  // contract's end look just like a lost bid, so they are told by the credit and the date.
  if (billedAs(rental) !== 'stopped') return null;
  if (ranOutOfCredit(instance, observed) || hasContractEnded(instance, now)) return null;
  const { status_since } = nextSighting(observed, rental, at, billedAs);
  const isContradicted = (observed.worker_health.get(uuid)?.heard_at ?? 0) > status_since;
  if (isContradicted && !isQuiet(fleet, instance, context)) return [];
  const billing = billingSeen(fleet, { ...instance, outbid_at: now }, rental, context);
  return [outbid(instance, { min_bid: rental.min_bid ?? null, ...billing })];
}

const hasGpus = (rental: Rental): boolean =>
  rental.cur_state !== 'stopped' && ['loading', 'running'].includes(billedAs(rental));

/** A bid loses and regains its GPUs unseen. A kill waits for a listing, as long as if it were outbid. */
export function awaitsListing(
  { settings }: Fleet,
  instance: Instance,
  since: Instant,
  { observed, now }: Context,
): boolean {
  const listedAt = sightingOf(observed, instance)?.at ?? 0;
  return isBid(instance) && listedAt < since && now < since + settings.outbid_timeout_s * SECOND;
}

/** It may have resumed unseen while vast.ai could not be read, so it gets as long again to start. */
export function mayBeStarting(
  { settings }: Fleet,
  instance: Instance,
  { observed, now }: Context,
): boolean {
  const { since, unread_ms = 0 } = observed.market;
  return isBid(instance) && now < since + Math.min(unread_ms, settings.register_timeout_s * SECOND);
}

/** A heartbeat shows that a worker has its GPUs, often before a listing does. */
export function backIfHeard(instance: Instance, vitals: Vitals, context: Context): NewEvent[] {
  const { uuid, restarting } = instance;
  const facts = about(instance, 'worker');
  const resumes = isOutbid(instance);
  const restarts = vitals.prover_up && (resumes ? isWorking(instance) : restarting);
  return [
    ...(resumes
      ? [
          newEvent('drover.instance.resumed', uuid, {
            ...facts,
            ...billingStarted(instance, context),
          }),
        ]
      : []),
    ...(restarts ? [newEvent('drover.instance.restarted', uuid, facts)] : []),
  ];
}
