import {
  bidFor,
  dphAtBid,
  dphWithBid,
  isBooting,
  isOutbid,
  MINUTE,
  raiseFor,
  rejection,
  SECOND,
  timeOutbid,
  type Action,
  type Fleet,
  type Instance,
  type Instant,
  type Offer,
} from '@drover/fleet';
import type { PlannerInstance, PlannerOffer } from './observation';

/** A raise that has not brought the GPUs back by then is not going to, or not in time. */
const raiseTakes = ({ settings }: Fleet): number =>
  Math.min(3 * MINUTE, (settings.wait_slo_s * SECOND) / 4);

export function withBid(fleet: Fleet, offer: Offer & PlannerOffer): PlannerOffer {
  const bid = bidFor(fleet, offer);
  if (bid === null) return offer;
  return { ...offer, as_bid: { bid, dph: dphWithBid(offer, bid), disk_dph: dphWithBid(offer, 0) } };
}

/** What is different about a worker because it is a bid. */
export function describeBid(
  fleet: Fleet,
  instance: Instance,
  now: Instant,
): Partial<PlannerInstance> {
  const { uuid, launch, created_at, resumed_at = null, rebid_at = 0 } = instance;
  const outbid_at = isOutbid(instance) ? (instance.outbid_at ?? now) : null;
  const isRaise = (action: Action) => action.kind === 'raise_bid' && action.uuid === uuid;
  const isRaised =
    outbid_at !== null &&
    ((rebid_at >= outbid_at && now - rebid_at < raiseTakes(fleet)) ||
      fleet.actions.some((action) => action.status === 'pending' && isRaise(action)));
  const raise =
    outbid_at === null || rejection(fleet, now, isRaise) ? null : raiseFor(fleet, instance);
  const booted = !isBooting(instance);
  const waits = instance.state !== 'draining' && (outbid_at !== null || instance.restarting);
  return {
    ...(waits && {
      state: outbid_at === null || isRaised ? 'booting' : 'outbid',
      idle_since: null,
    }),
    // A boot stands still while it is outbid.
    ...(!booted && { since: created_at + timeOutbid(instance, now) }),
    bid: {
      disk_dph: dphAtBid(instance, 0),
      on_demand_dph: launch?.offer.dph_total ?? Infinity,
      booted,
      resumed_at: outbid_at === null ? resumed_at : now,
      outbid_at,
      raise: raise === null ? null : { bid: raise, dph: dphAtBid(instance, raise) },
    },
  };
}
