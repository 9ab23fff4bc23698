// What the budgets count of each rental: the larger of vast.ai's bill and the estimate.
// A rental that has ended keeps its figures by the day, because its charges come later.
import type { EventData } from '../events';
import { sum } from '../model/figures';
import { DAY, daysFrom, startOfDay, type Instant } from '../model/time';
import type { Archive } from './archive';
import { mostDue, spentBetween, unbookedBetween, unknownBetween } from './bill';
import { isOurLaunch, type Instance } from './instance';

/** One rental's dollars in whole UTC days. */
export interface Account {
  estimate: number;
  /** What it may have cost besides, or is about to. */
  reserve: number;
  /** Absent until the marketplace has shown a charge. */
  billed?: number;
  /** By how much the bill passed the first two when it was read. They may have grown since. */
  excess?: number;
}

export interface Spend {
  usd: number;
  /** With the reserves: a cap has to hold even if they were all spent. */
  most_usd: number;
}

export interface EndedRental {
  /** The first record of a rental takes its charges. */
  uuid: string;
  machine_id: number | null;
  /** Charges for earlier days are not this fleet's. */
  first_day: Instant;
  most_due: number | null;
  days: Record<Instant, Account>;
}

export interface Ended {
  /** By vast id. */
  ended_rentals: Archive<EndedRental>;
  /** Their sums, by the midnight that begins each of the latest days with a rental. */
  ended_spend: Readonly<Record<Instant, Spend>>;
}

/** A month, and the days for which its last charges may still change. */
const DAYS_KEPT = 40;

export const NO_ACCOUNT: Account = { estimate: 0, reserve: 0 };
export const NO_SPEND: Spend = { usd: 0, most_usd: 0 };

export const spendIn = ({ estimate, reserve, billed = 0, excess = 0 }: Account): Spend => ({
  usd: Math.max(billed, estimate + excess),
  most_usd: Math.max(billed, estimate + reserve + excess),
});

export const addSpend = (one: Spend, other: Spend, times = 1): Spend => ({
  usd: one.usd + times * other.usd,
  most_usd: one.most_usd + times * other.most_usd,
});

/** From a midnight until `now`, or until the midnight `to` if that is sooner. */
export function accountOf(instance: Instance, from: Instant, to: Instant, now: Instant): Account {
  const until = Math.min(to, now);
  const unbooked = instance.ended_at === null ? unbookedBetween(instance, from, until) : 0;
  const account = {
    estimate: spentBetween(instance, from, until),
    reserve: unknownBetween(instance, from, until) + unbooked,
  };
  const charges = instance.ledger.charges?.filter(({ day }) => from <= day && day < to);
  if (!charges?.length) return account;
  const billed = sum(charges.map(({ usd }) => usd));
  return { ...account, billed, excess: sum(charges.map(({ excess_usd }) => excess_usd)) };
}

/** What Drover launched is this fleet's from its start, and any other rental once it has joined. */
export const firstDayOf = (instance: Instance): Instant =>
  isOurLaunch(instance) ? 0 : startOfDay(instance.billed_from ?? instance.created_at);

export const blankRental = (uuid: string, machine_id: number | null): EndedRental => ({
  ...{ uuid, machine_id, first_day: 0, most_due: null, days: {} },
});

export function withEnded(ended: Ended, instance: Instance, at: Instant): Partial<Ended> {
  const { uuid, machine_id, rental, billed_from, attempt } = instance;
  // A create call with no clear answer may have made a rental, so its day's charges are read too.
  const began = billed_from ?? attempt?.at;
  if (began === undefined) return {};
  const key = String(rental?.vast_id);
  const earlier = rental ? ended.ended_rentals.get(key) : undefined;
  const days = { ...earlier?.days };
  let { ended_spend } = ended;
  for (const day of daysFrom(Math.min(began, at), at)) {
    const [before = NO_ACCOUNT, own] = [days[day], accountOf(instance, day, day + DAY, at)];
    const [estimate, reserve] = [before.estimate + own.estimate, before.reserve + own.reserve];
    const after = (days[day] = { ...before, ...own, estimate, reserve });
    ended_spend = recounted(ended_spend, day, before, after);
  }
  if (!rental) return { ended_spend };
  const record = earlier
    ? { ...earlier, most_due: null, days }
    : { uuid, machine_id, first_day: firstDayOf(instance), most_due: mostDue(instance, at), days };
  return { ended_spend, ended_rentals: ended.ended_rentals.set(key, record) };
}

/** After a charge for a rental that has ended. */
export function withLateCharge(
  { ended_rentals, ended_spend }: Ended,
  uuid: string,
  { vast_id, machine_id, usd, excess_usd, ...charge }: EventData<'drover.instance.charged'>,
): Ended {
  const day = Date.parse(charge.day);
  const rental = ended_rentals.get(String(vast_id)) ?? blankRental(uuid, machine_id);
  const before = rental.days[day] ?? NO_ACCOUNT;
  const after = { ...before, billed: usd, excess: excess_usd };
  const days = { ...rental.days, [day]: after };
  return {
    ended_rentals: ended_rentals.set(String(vast_id), { ...rental, days }),
    ended_spend: recounted(ended_spend, day, before, after),
  };
}

function recounted(sums: Ended['ended_spend'], day: Instant, before: Account, after: Account) {
  const without = addSpend(sums[day] ?? NO_SPEND, spendIn(before), -1);
  const all = { ...sums, [day]: addSpend(without, spendIn(after)) };
  if (day in sums) return all;
  const latest = Object.entries(all).sort(([one], [other]) => Number(one) - Number(other));
  return Object.fromEntries(latest.slice(-DAYS_KEPT));
}
