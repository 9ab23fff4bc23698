// The caps: dollars an hour, a day and a month, rentals, and the price of one boot.
// `budgetProblem` refuses a launch over one. create.ts checks all but the last again before it rents.
import { refuse, type RefusalCode, type Refused } from '../decision';
import { sum, usd } from '../model/figures';
import type { Offer } from '../model/offer';
import type { Instant } from '../model/time';
import { bootUsd } from '../model/traffic';
import { instancesWhere, type Fleet } from '../state/fleet';
import { mayBeBilling, type Instance } from '../state/instance';
import { problem, type AlertCheck } from './alerts';
import {
  allowancesOf,
  isStaying,
  rateFor,
  shortfallInWords,
  toKeepWorkers,
  toLaunch,
} from './allowances';

/** A cap that is exceeded, with its figures. */
interface Breach {
  cap: RefusalCode;
  message: string;
}

interface Budget {
  total_dph: number;
  instances: number;
  /** What may be launched under the tightest cap on dollars. Negative when over one. */
  dph_left: number;
  tightest: RefusalCode;
  /** The same under the caps on a day and a month, where a download counts as spread over `hours`. */
  allowance: { dph_left: number; hours: number } | null;
  instances_left: number;
  /** A day's or a month's cap is breached once it no longer pays for the drain. */
  breach: Breach | null;
}

/** A launch that is being considered. */
interface Extra {
  dph: number;
  traffic_usd: number;
}

/** Prices that add up to a cap exactly must fit under it, whatever floating point makes of them. */
export const ROUNDING = 1e-9;

/** Everything that may be billing, against the caps. */
export const budgetOf = (fleet: Fleet, now: Instant, extra?: Extra): Budget =>
  measure(fleet, now, mayBeBilling, extra);

/** The same, once what is draining or killed has gone. A breach here calls for another stop. */
export const budgetAfterStops = (fleet: Fleet, now: Instant): Budget =>
  measure(fleet, now, isStaying);

const dphOf = (instances: Instance[]): number => sum(instances.map(({ dph }) => dph));

function measure(
  fleet: Fleet,
  now: Instant,
  counts: (instance: Instance) => boolean,
  extra?: Extra,
): Budget {
  const { max_dph, max_instances } = fleet.settings;
  const counted = instancesWhere(fleet, counts);
  const total_dph = dphOf(counted) + (extra?.dph ?? 0);
  const instances = counted.length + (extra ? 1 : 0);
  const money = measureAllowances(fleet, now, extra);
  const hourly = max_dph - total_dph;
  return {
    total_dph,
    instances,
    dph_left: Math.min(hourly, money?.dph_left ?? Infinity),
    tightest: money && money.dph_left < hourly ? money.cap : 'max_dph',
    allowance: money && { dph_left: money.dph_left, hours: money.hours },
    instances_left: max_instances - instances,
    breach: overMaxDph(fleet, total_dph) ?? money?.breach ?? overMaxInstances(fleet, instances),
  };
}

function overMaxDph({ settings: { max_dph } }: Fleet, total_dph: number): Breach | null {
  if (total_dph <= max_dph + ROUNDING) return null;
  return { cap: 'max_dph', message: `${usd(total_dph)} an hour is over max_dph (${usd(max_dph)})` };
}

function overMaxInstances({ settings: { max_instances } }: Fleet, count: number): Breach | null {
  if (count <= max_instances) return null;
  return {
    cap: 'max_instances',
    message: `${count} instances are over max_instances (${max_instances})`,
  };
}

/** A launch needs the money to last longer than the workers that are there already do. */
function measureAllowances(fleet: Fleet, now: Instant, extra?: Extra) {
  if (allowancesOf(fleet, now).length === 0) return null;
  const [need, download_usd] = [
    extra ? toLaunch(fleet) : toKeepWorkers(fleet),
    extra?.traffic_usd ?? 0,
  ];
  const [needed, forLaunch] = [
    rateFor(fleet, need, now, download_usd),
    rateFor(fleet, toLaunch(fleet), now),
  ];
  if (!needed || !forLaunch) return null;
  const dph = dphOf(instancesWhere(fleet, isStaying)) + (extra?.dph ?? 0);
  const isShort = (extra !== undefined || dph > 0) && dph > needed.dph + ROUNDING;
  const { cap } = (isShort ? needed : forLaunch).allowance;
  return {
    cap,
    dph_left: isShort ? Math.max(0, needed.dph) - dph : Math.max(0, forLaunch.dph - dph),
    hours: forLaunch.hours,
    breach: isShort
      ? { cap, message: shortfallInWords(needed, need, { dph, download_usd }) }
      : null,
  };
}

/** The cap that does not pay even for the rentals that are on their way out. */
export function unpaidDrain(fleet: Fleet, now: Instant): Breach | null {
  const short = allowancesOf(fleet, now).find(({ left }) => left < -ROUNDING);
  if (!short) return null;
  const { cap, limit, name } = short;
  return { cap, message: `the drain could pass ${cap} (${usd(limit)}) ${name}` };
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

/** The cap that has been passed while rentals bill, and not one that is only running out. */
export function capPassed(fleet: Fleet, now: Instant): Breach | null {
  const billing = instancesWhere(fleet, mayBeBilling);
  const overspent = allowancesOf(fleet, now).flatMap(({ cap, limit, spent, name }) =>
    billing.length > 0 && spent.usd > limit + ROUNDING
      ? { cap, message: `${usd(spent.usd)} spent ${name} is over ${cap} (${usd(limit)})` }
      : [],
  );
  return (
    overMaxDph(fleet, dphOf(billing)) ?? overspent[0] ?? overMaxInstances(fleet, billing.length)
  );
}

export const overBudget: AlertCheck = (fleet, { now }) => {
  const breach = capPassed(fleet, now);
  return (
    breach !== null &&
    problem(`Over budget: ${breach.message}. Drain workers, or raise the cap.`, {
      subjects: [breach.cap],
    })
  );
};
