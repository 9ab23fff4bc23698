// The caps on a day and on a month: what is left of each, and what rate that pays for.
import { sum, usd } from '../model/figures';
import {
  DAY,
  formatSpan,
  HOUR,
  SECOND,
  startOfDay,
  startOfMonth,
  type Instant,
} from '../model/time';
import { slowestBoot } from '../rates';
import type { Settings } from '../settings';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isLive, mayBeBilling, type Instance } from '../state/instance';
import { accountOf, addSpend, NO_SPEND, spendIn, type Spend } from '../state/spend';

const PERIODS = {
  max_daily_usd: {
    start: (now: Instant, later: number) => startOfDay(now) + later * DAY,
    names: ['today', 'tomorrow'],
  },
  max_monthly_usd: { start: startOfMonth, names: ['this month', 'next month'] },
};

export type PeriodCap = keyof typeof PERIODS;

/** One period of one cap. The next period is one too, since a boot or a drain can reach into it. */
export interface Allowance {
  cap: PeriodCap;
  limit: number;
  /** "today" */
  name: string;
  from: Instant;
  to: Instant;
  spent: Spend;
  /** Less what the rentals that are on their way out may still cost. */
  left: number;
}

/** The larger of bill and estimate, in the present period of a cap. */
export function spentUnder(cap: PeriodCap, fleet: Fleet, now: Instant): Spend {
  const [from, to] = [PERIODS[cap].start(now, 0), PERIODS[cap].start(now, 1)];
  const ended = Object.entries(fleet.ended_spend).flatMap(([day, spend]) =>
    from <= Number(day) && Number(day) < to ? spend : [],
  );
  const open = instancesWhere(fleet, mayBeBilling).map((one) =>
    spendIn(accountOf(one, from, to, now)),
  );
  return [...ended, ...open].reduce((total, spend) => addSpend(total, spend), NO_SPEND);
}

/** A plan asks once for each offer. */
const known = new WeakMap<Fleet, { now: Instant; allowances: Allowance[] }>();

export function allowancesOf(fleet: Fleet, now: Instant): Allowance[] {
  const caps = (Object.keys(PERIODS) as PeriodCap[]).filter((cap) => fleet.settings[cap] !== null);
  if (caps.length === 0) return [];
  const last = known.get(fleet);
  if (last?.now === now) return last.allowances;

  const leaving = instancesWhere(fleet, isLeaving);
  const allowances = caps.flatMap((cap) =>
    PERIODS[cap].names.map((name, later): Allowance => {
      const limit = fleet.settings[cap] ?? Infinity;
      const period = {
        from: PERIODS[cap].start(now, later),
        to: PERIODS[cap].start(now, later + 1),
      };
      const spent = later === 0 ? spentUnder(cap, fleet, now) : NO_SPEND;
      const toLeave = leaving.map(
        (one) => one.dph * hoursIn(period, now, timeToLeave(fleet, one, now)),
      );
      return { cap, limit, name, ...period, spent, left: limit - spent.most_usd - sum(toLeave) };
    }),
  );
  known.set(fleet, { now, allowances });
  return allowances;
}

export const isStaying = (instance: Instance): boolean =>
  mayBeBilling(instance) && isLive(instance) && instance.state !== 'draining';

/** Draining or killed, and its bill has not ended. */
export const isLeaving = (instance: Instance): boolean =>
  mayBeBilling(instance) && !isStaying(instance);

/** The hours of a span that begins now which fall in the period. */
export const hoursIn = ({ from, to }: Pick<Allowance, 'from' | 'to'>, now: Instant, span: number) =>
  Math.max(0, Math.min(to, now + span) - Math.max(from, now)) / HOUR;

/** Enough for a destroy call to fail a few times. */
export const timeToDestroy = ({ monitor_interval_s }: Settings): number =>
  4 * monitor_interval_s * SECOND;

export const timeToDrain = (settings: Settings): number =>
  settings.drain_timeout_s * SECOND + timeToDestroy(settings);

function timeToLeave({ settings }: Fleet, instance: Instance, now: Instant): number {
  const left = isLive(instance) ? instance.entered_at + timeToDrain(settings) - now : 0;
  return Math.max(left, timeToDestroy(settings));
}

/** A time that the money has to last, and what for. */
export interface Need {
  span: number;
  what: string;
}

/**
 * Longer than a drain, so that workers go one by one as the money runs out. Most drains are short,
 * and what one did not need keeps the others at work.
 */
export const toKeepWorkers = ({ settings }: Fleet): Need => ({
  span: timeToDrain(settings) + (settings.drain_timeout_s * SECOND) / 3,
  what: 'the drain',
});

export const toLaunch = (fleet: Fleet): Need => ({
  span: 2 * slowestBoot(fleet) + toKeepWorkers(fleet).span,
  what: 'a boot, as much work and the drain',
});

/** What the tightest allowance pays for. */
export interface Rate {
  allowance: Allowance;
  /** Dollars an hour, for rentals that stay. Negative if nothing is left. */
  dph: number;
  hours: number;
}

/** `download_usd` is to be paid besides. Null if no cap is set. */
export function rateFor(fleet: Fleet, { span }: Need, now: Instant, download_usd = 0): Rate | null {
  const rates = allowancesOf(fleet, now).flatMap((allowance) => {
    const hours = hoursIn(allowance, now, span);
    return hours > 0 ? { allowance, hours, dph: (allowance.left - download_usd) / hours } : [];
  });
  return rates.sort((one, other) => one.dph - other.dph)[0] ?? null;
}

/** "$5.40 of rent (…) is over the $3.10 that max_daily_usd ($10.00) leaves today" */
export function shortfallInWords(
  { allowance, hours }: Rate,
  { what }: Need,
  { dph, download_usd }: { dph: number; download_usd: number },
): string {
  const { cap, limit, left, name } = allowance;
  const download = `a download of ${usd(download_usd)}`;
  const rent = `${usd(dph * hours)} of rent (${usd(dph)} an hour for ${formatSpan(hours * HOUR)}: ${what})`;
  const cost =
    download_usd > Math.max(left, dph * hours)
      ? download
      : download_usd >= 0.01
        ? `${rent} with ${download}`
        : rent;
  return `${cost} is over the ${usd(Math.max(0, left))} that ${cap} (${usd(limit)}) leaves ${name}`;
}
