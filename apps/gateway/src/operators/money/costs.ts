import type { Costs, RequestOf } from '@drover/api';
import {
  billOf,
  dateOf,
  DAY,
  daysFrom,
  priceAt,
  proofsBetween,
  rfc3339,
  spentBetween,
  startOfMonth,
  sum,
  unknownBetween,
  type Instance,
  type Instant,
} from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { HttpError } from '../../http/errors';
import { groupBy } from '../group-by';
import { timeOrNull } from '../times';
import { byKind } from './kinds';

export type Billed = Instance & { billed_from: Instant };

export const wasBilled = (instance: Instance): instance is Billed => instance.billed_from !== null;

export const perProof = (usd: number, proofs: number) => (proofs > 0 ? usd / proofs : null);

const spending = (usd: number, proofs: number) => ({
  usd,
  proofs,
  usd_per_proof: perProof(usd, proofs),
});

/** Unknown is not zero. */
export function sumOfKnown(amounts: (number | null)[]): number | null {
  const known = amounts.filter((amount) => amount !== null);
  return known.length > 0 ? sum(known) : null;
}

const dearestFirst = (a: { usd: number }, b: { usd: number }) => b.usd - a.usd;

/** Only what fell inside the period counts, of dollars and of proofs. */
export function costsOf(
  all: readonly Billed[],
  now: Instant,
  period: Period = {},
): Omit<Costs, 'market'> {
  const from = period.from ?? 0;
  const to = Math.min(period.to ?? now, now);
  const instances = all.filter(
    ({ billed_from, ended_at }) =>
      billed_from < (period.to ?? Infinity) && from < Math.min(ended_at ?? to, to),
  );
  const bills = instances.map((instance) => {
    const days = daysOf(instance, from, to);
    return {
      instance,
      ...billOf(instance, to, from),
      proofs: proofsBetween(instance, from, to),
      unknown_usd: unknownBetween(instance, from, to),
      days,
      billed_usd: billedIn(days),
    };
  });
  const days = bills.flatMap((bill) => bill.days).sort((one, other) => one.day - other.day);
  const byDate = (length: number) =>
    [...groupBy(days, ({ day }) => dateOf(day).slice(0, length))].map(
      ([date, some]) =>
        [date, { usd: sum(some.map((day) => day.usd)), billed_usd: billedIn(some) }] as const,
    );
  type Bills = typeof bills;
  const total = (part: (bill: Bills[number]) => number, some = bills) => sum(some.map(part));
  const spendingOf = (some: Bills) =>
    spending(
      total((bill) => bill.total, some),
      total((bill) => bill.proofs, some),
    );
  const { usd, ...output } = spendingOf(bills);

  return {
    total_usd: usd,
    unknown_usd: total((bill) => bill.unknown_usd),
    billed_usd: billedIn(days),
    unbilled_usd: sum(days.map((day) => (day.billed_usd === null ? day.usd : 0))),
    ...output,
    by_instance: bills
      .map(({ instance, total, proofs, unknown_usd, billed_usd, by_state }) => ({
        uuid: instance.uuid,
        label: instance.label,
        vast_id: instance.rental?.vast_id ?? null,
        machine_id: instance.machine_id,
        gpu_name: instance.gpu_name,
        dph: priceAt(instance, to),
        from: rfc3339(instance.billed_from),
        to: timeOrNull(instance.ended_at),
        ...spending(total, proofs),
        unknown_usd,
        billed_usd,
        by_state,
      }))
      .sort(dearestFirst),
    by_machine: [...groupBy(bills, ({ instance }) => instance.machine_id)]
      .map(([machine_id, some]) => ({
        machine_id,
        gpu_name: some.at(-1)?.instance.gpu_name ?? null,
        instances: some.length,
        ...spendingOf(some),
        billed_usd: billedIn(some),
      }))
      .sort(dearestFirst),
    by_day: byDate('2030-01-31'.length).map(([day, spent]) => ({ day, ...spent })),
    by_month: byDate('2030-01'.length).map(([month, spent]) => ({ month, ...spent })),
    by_state: {
      booting: total(({ by_state }) => by_state.booting),
      working: total(({ by_state }) => by_state.working),
      idle: total(({ by_state }) => by_state.idle),
      failed: total(({ by_state }) => by_state.failed),
    },
    by_item: {
      gpu: total(({ by_item }) => by_item.gpu),
      disk: total(({ by_item }) => by_item.disk),
      traffic: total(({ by_item }) => by_item.traffic),
    },
    by_kind: byKind(instances, usd, from, to),
  };
}

const billedIn = (rows: { billed_usd: number | null }[]) =>
  sumOfKnown(rows.map(({ billed_usd }) => billed_usd));

/** A day's charge cannot be split, so it falls in the period in which the rental's day began. */
function daysOf(instance: Billed, from: Instant, to: Instant) {
  const { billed_from, ended_at, ledger } = instance;
  const [start, end] = [Math.max(from, billed_from), Math.min(to, ended_at ?? to)];
  const charges = (ledger.charges ?? []).filter(({ day }) => {
    const began = Math.min(Math.max(day, billed_from), (ended_at ?? Infinity) - 1);
    return from <= began && began < to;
  });
  const billed = groupBy(charges, ({ day }) => day);
  return [...new Set([...daysFrom(start, Math.max(start, end - 1)), ...billed.keys()])].map(
    (day) => ({
      day,
      usd: spentBetween(instance, Math.max(from, day), Math.min(day + DAY, to)),
      billed_usd: sumOfKnown((billed.get(day) ?? []).map(({ usd }) => usd)),
    }),
  );
}

type Asked = Pick<RequestOf<'costs'>, 'from' | 'to' | 'since' | 'month'>;

/** Throws 400. */
export function periodOf({ since, from = since, to, month }: Asked): Period {
  if (since !== undefined && since !== from) {
    throw new HttpError(400, 'since: is another name for from, so give only one');
  }
  if (month !== undefined) {
    if ((from ?? to) === undefined)
      return { from: Date.parse(month), to: startOfMonth(Date.parse(month), 1) };
    throw new HttpError(400, 'month: cannot be given with from, since or to');
  }
  if ((from ?? -Infinity) >= (to ?? Infinity)) throw new HttpError(400, 'from: must be before to');
  return { from, to };
}
