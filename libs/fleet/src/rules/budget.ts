// The caps: dollars an hour, dollars a day, rentals, and the price of one boot.
// `budgetProblem` refuses a launch over one. create.ts checks the first three again before it rents.
import { refuse, type RefusalCode, type Refused } from '../decision';
import { sum, usd } from '../model/figures';
import type { Offer } from '../model/offer';
import { DAY, HOUR, startOfDay, type Instant } from '../model/time';
import { bootUsd } from '../model/traffic';
import { spentBetween, unbookedBetween } from '../state/bill';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isLive, mayBeBilling, type Instance } from '../state/instance';
import { problem, type AlertCheck } from './alerts';

interface Budget {
  total_dph: number;
  instances: number;
  /** What the tighter of max_dph and max_daily_usd leaves. Negative when over a cap. */
  dph_left: number;
  instances_left: number;
  /** The cap that is exceeded, with its figures, or null. */
  breach: { cap: RefusalCode; message: string } | null;
}

/** A launch that is being considered. */
interface Extra {
  dph: number;
  traffic_usd: number;
}

/** Prices that add up to a cap exactly must fit under it, whatever floating point makes of them. */
const ROUNDING = 1e-9;

/** Everything that may be billing, against the caps. */
export const budgetOf = (fleet: Fleet, now: Instant, extra?: Extra): Budget =>
  measure(fleet, now, mayBeBilling, extra);

/** The same, once what is draining or killed has gone. A breach here calls for another stop. */
export const budgetAfterStops = (fleet: Fleet, now: Instant): Budget =>
  measure(
    fleet,
    now,
    (instance) => mayBeBilling(instance) && isLive(instance) && instance.state !== 'draining',
  );

function measure(
  fleet: Fleet,
  now: Instant,
  counts: (instance: Instance) => boolean,
  extra?: Extra,
): Budget {
  const { max_dph, max_instances } = fleet.settings;
  const counted = instancesWhere(fleet, counts);
  const total_dph = sum(counted.map(({ dph }) => dph)) + (extra?.dph ?? 0);
  const instances = counted.length + (extra ? 1 : 0);
  const daily = dailyAllowance(fleet, now, extra?.traffic_usd ?? 0);

  const isOver = `${usd(total_dph)} an hour is over`;
  const breaches: [RefusalCode, boolean, string][] = [
    ['max_dph', total_dph > max_dph + ROUNDING, `${isOver} max_dph (${usd(max_dph)})`],
    ['max_daily_usd', total_dph > daily.dph + ROUNDING, `${isOver} ${daily.words}`],
    [
      'max_instances',
      instances > max_instances,
      `${instances} instances are over max_instances (${max_instances})`,
    ],
  ];
  const [cap, , message] = breaches.find(([, exceeded]) => exceeded) ?? [];
  return {
    total_dph,
    instances,
    dph_left: Math.min(max_dph, daily.dph) - total_dph,
    instances_left: max_instances - instances,
    breach: cap && message ? { cap, message } : null,
  };
}

const endedToday = ({ ended_spend }: Fleet, now: Instant) =>
  ended_spend.day === startOfDay(now) ? ended_spend : { usd: 0, unknown_usd: 0 };

const sumToday = (fleet: Fleet, now: Instant, between: typeof spentBetween): number =>
  sum(instancesWhere(fleet, mayBeBilling).map((one) => between(one, startOfDay(now), now)));

export const spentToday = (fleet: Fleet, now: Instant): number =>
  endedToday(fleet, now).usd + sumToday(fleet, now, spentBetween);

/**
 * The hourly spend that keeps today, and a whole day like it, under the daily cap. Without the
 * second condition, a fleet that was rented late in the evening would have to go at midnight.
 */
function dailyAllowance(fleet: Fleet, now: Instant, traffic_usd: number) {
  const cap = fleet.settings.max_daily_usd;
  if (cap === null) return { dph: Infinity, words: '' };
  const spent = spentToday(fleet, now);
  // A cap has to hold even if what is unknown was all spent.
  const { unknown_usd } = endedToday(fleet, now);
  const owed = spent + unknown_usd + (sumToday(fleet, now, unbookedBetween) + traffic_usd);
  const hoursLeft = (startOfDay(now) + DAY - now) / HOUR;
  const dph = Math.max(0, Math.min(cap / 24, (cap - owed) / hoursLeft));
  const perhaps = unknown_usd > 0 ? `, and up to ${usd(unknown_usd)} unobserved` : '';
  const allows = `the ${usd(dph)} that max_daily_usd (${usd(cap)}) allows`;
  return { dph, words: `${allows}, with ${usd(spent)} spent today${perhaps}` };
}

/** Why this offer is too dear whatever else is rented, or null. */
export function priceProblem({ settings }: Fleet, offer: Offer): Refused | null {
  const traffic_usd = bootUsd(settings, offer);
  const { max_boot_usd } = settings;
  if (traffic_usd > max_boot_usd) {
    const price = `The download of a boot on offer ${offer.id} costs ${usd(traffic_usd)}`;
    return refuse('max_boot_usd', `${price}, which is over max_boot_usd (${usd(max_boot_usd)}).`);
  }
  return null;
}

/** Why the caps do not allow this offer beside what is rented already, or null. */
export function budgetProblem(fleet: Fleet, offer: Offer, now: Instant): Refused | null {
  const tooDear = priceProblem(fleet, offer);
  if (tooDear) return tooDear;
  const extra = { dph: offer.dph_total, traffic_usd: bootUsd(fleet.settings, offer) };
  const { breach } = budgetOf(fleet, now, extra);
  return breach && refuse(breach.cap, `With offer ${offer.id}, ${breach.message}.`);
}

export const overBudget: AlertCheck = (fleet, { now }) => {
  const { breach } = budgetOf(fleet, now);
  return (
    breach !== null &&
    problem(`Over budget: ${breach.message}. Drain workers, or raise the cap.`, {
      subjects: [breach.cap],
    })
  );
};
