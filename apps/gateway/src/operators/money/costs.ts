import type { Costs, RequestOf } from '@drover/api';
import {
  billOf,
  DAY,
  priceAt,
  proofsBetween,
  rfc3339,
  spentBetween,
  startOfDay,
  sum,
  unknownBetween,
  type Instance,
  type Instant,
} from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { HttpError } from '../../http/errors';
import { groupBy } from '../group-by';
import { timeOrNull } from '../times';

export type Billed = Instance & { billed_from: Instant };

export const wasBilled = (instance: Instance): instance is Billed => instance.billed_from !== null;

export const perProof = (usd: number, proofs: number) => (proofs > 0 ? usd / proofs : null);

const spending = (usd: number, proofs: number) => ({
  usd,
  proofs,
  usd_per_proof: perProof(usd, proofs),
});

const dearestFirst = (a: { usd: number }, b: { usd: number }) => b.usd - a.usd;

/** Only what fell inside the period counts, of dollars and of proofs. */
export function costsOf(all: readonly Billed[], now: Instant, period: Period = {}): Costs {
  const from = period.from ?? 0;
  const to = Math.min(period.to ?? now, now);
  const instances = all.filter(
    ({ billed_from, ended_at }) =>
      billed_from < (period.to ?? Infinity) && from < Math.min(ended_at ?? to, to),
  );
  const bills = instances.map((instance) => ({
    instance,
    ...billOf(instance, to, from),
    proofs: proofsBetween(instance, from, to),
    unknown_usd: unknownBetween(instance, from, to),
  }));
  const by_day = byDay(instances, from, to);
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
    ...output,
    by_instance: bills
      .map(({ instance, total, proofs, unknown_usd, by_state }) => ({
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
        by_state,
      }))
      .sort(dearestFirst),
    by_machine: [...groupBy(bills, ({ instance }) => instance.machine_id)]
      .map(([machine_id, some]) => ({
        machine_id,
        gpu_name: some.at(-1)?.instance.gpu_name ?? null,
        instances: some.length,
        ...spendingOf(some),
      }))
      .sort(dearestFirst),
    by_day,
    by_month: [...groupBy(by_day, ({ day }) => day.slice(0, 7))].map(([month, days]) => ({
      month,
      usd: sum(days.map((day) => day.usd)),
    })),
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
  };
}

function byDay(instances: readonly Billed[], from: Instant, to: Instant): Costs['by_day'] {
  const days = new Map<Instant, number>();
  for (const instance of instances) {
    const end = Math.min(to, instance.ended_at ?? to);
    let start = from;
    let day = startOfDay(Math.max(from, instance.billed_from));
    do {
      const usd = spentBetween(instance, start, Math.min(day + DAY, to));
      days.set(day, (days.get(day) ?? 0) + usd);
      start = day += DAY;
    } while (day < end);
  }
  return [...days]
    .sort(([one], [other]) => one - other)
    .map(([day, usd]) => ({ day: rfc3339(day).slice(0, 10), usd }));
}

type Asked = Pick<RequestOf<'costs'>, 'from' | 'to' | 'since' | 'month'>;

/** Throws 400. */
export function periodOf({ since, from = since, to, month }: Asked): Period {
  if (since !== undefined && since !== from) {
    throw new HttpError(400, 'since: is another name for from, so give only one');
  }
  if (month !== undefined) {
    if ((from ?? to) === undefined) return calendarMonth(Date.parse(month));
    throw new HttpError(400, 'month: cannot be given with from, since or to');
  }
  if ((from ?? -Infinity) >= (to ?? Infinity)) throw new HttpError(400, 'from: must be before to');
  return { from, to };
}

function calendarMonth(from: Instant): Period {
  const start = new Date(from);
  return { from, to: start.setUTCMonth(start.getUTCMonth() + 1) };
}
