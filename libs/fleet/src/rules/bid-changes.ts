// A rental's bid is changed in two steps: the money rules pass it, and the provisioner places it.
import { z } from 'zod';
import {
  after,
  InstanceCommand,
  nothingNew,
  record,
  refuse,
  rule,
  whileFrozen,
  withLive,
  type Accepted,
  type Refused,
} from '../decision';
import { newEvent } from '../events';
import * as field from '../model/fields';
import type { Actor } from '../model/lifecycle';
import type { Instant } from '../model/time';
import { sightingOf } from '../observed';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isBid, isChangingBid, isLive, type Instance } from '../state/instance';
import { about, failedAction } from '../transitions';
import { raise } from './alerts';
import { bidProblem, dphAtBid, isEcho, MOST_BID } from './bid-prices';
import { budgetOf, unpaidDrain } from './budget';

export const changeBid = rule(
  InstanceCommand.extend({ bid: z.number() }),
  (fleet, { uuid, bid, reason = 'changed by an operator' }, { observed, now }) =>
    withLive(fleet, uuid, (instance) => {
      if (!isBid(instance))
        return refuse('invalid', `${uuid} is not a bid, and cannot become one.`);
      if (bid === instance.bid) return nothingNew();
      if (fleet.frozen) return whileFrozen(fleet);
      if (!instance.listed || isChangingBid(instance)) {
        return refuse(
          'wrong_state',
          `vast.ai has yet to confirm the bid of ${uuid}. Try again soon.`,
        );
      }
      const row = sightingOf(observed, instance)?.rental;
      const shown = row?.min_bid ?? instance.min_bid;
      // An echo hides the floor, so the one at its launch stands in.
      const floor =
        shown && isEcho(fleet, instance, shown)
          ? Math.min(shown, instance.launch?.offer.min_bid ?? 0)
          : shown;
      return (
        bidProblem(bid, MOST_BID.change, floor) ??
        bidChanged(fleet, instance, { actor: 'operator', bid, reason }, now)
      );
    }),
);

/** Until the marketplace shows the new bid, the caps count the higher of the two prices. */
export function bidChanged(
  fleet: Fleet,
  instance: Instance,
  { actor, bid, reason }: { actor: Actor; bid: number; reason: string },
  now: Instant,
): Accepted<null> | Refused {
  const dph = Math.max(instance.dph, dphAtBid(instance, bid));
  const data = { ...about(instance, actor), dph, bid, reason };
  const changed = newEvent('drover.instance.bid_changed', instance.uuid, data);
  const next = after(fleet, [changed], now);
  const breach = budgetOf(next, now).breach ?? unpaidDrain(next, now);
  return breach && bid > (instance.bid ?? 0)
    ? refuse(breach.cap, `With a bid of $${bid}, ${breach.message}.`)
    : record(changed);
}

/** What the provisioner is to place. The call is safe to repeat, so it tries until it is answered. */
export const bidsToPlace = (fleet: Fleet): { uuid: string; vast_id: number; bid: number }[] =>
  instancesWhere(
    fleet,
    (one) => fleet.frozen === null && isLive(one) && isChangingBid(one),
  ).flatMap(({ uuid, rental, bid }) =>
    rental && bid ? { uuid, vast_id: rental.vast_id, bid } : [],
  );

export const reportBid = rule(
  z.object({
    uuid: field.uuid,
    bid: z.number(),
    outcome: z.discriminatedUnion('status', [
      z.object({ status: z.literal('placed') }),
      z.object({ status: z.literal('refused'), reason: field.reason }),
    ]),
  }),
  (fleet, { uuid, bid, outcome }, { now }) => {
    const instance = fleet.instances.get(uuid);
    if (instance?.bid !== bid || !isLive(instance) || !isChangingBid(instance)) return nothingNew();
    const data = { ...about(instance, 'provisioner'), bid };
    if (outcome.status === 'placed') {
      return record(newEvent('drover.instance.bid_placed', uuid, data));
    }
    const { reason } = outcome;
    const message = `The bid of ${uuid} was not changed to $${bid} an hour: ${reason}`;
    const alert = { key: `bid:${uuid}`, severity: 'warning', message, standing: false } as const;
    const action = fleet.actions.findLast((one) => one.kind === 'raise_bid' && one.uuid === uuid);
    // The refusal goes last, because after a crash in between only that is decided again.
    return record(
      ...raise(fleet, alert, now),
      ...failedAction(action?.bid === bid ? action : undefined, 'bid_refused', reason),
      newEvent('drover.instance.bid_refused', uuid, { ...data, reason }),
    );
  },
);
