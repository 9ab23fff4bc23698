import type { Costs } from '@drover/api';
import {
  billOf,
  DAY,
  proofsOf,
  rfc3339,
  spentBetween,
  startOfDay,
  sum,
  unknownBetween,
  type Instance,
  type Instant,
} from '@drover/fleet';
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

export function costsOf(instances: readonly Billed[], now: Instant): Costs {
  const bills = instances.map((instance) => ({ instance, ...billOf(instance, now) }));
  type Bills = typeof bills;
  const total = (part: (bill: Bills[number]) => number, some = bills) => sum(some.map(part));
  const spendingOf = (some: Bills) =>
    spending(
      total((bill) => bill.total, some),
      total((bill) => proofsOf(bill.instance), some),
    );
  const { usd, ...output } = spendingOf(bills);

  return {
    total_usd: usd,
    unknown_usd: total(({ instance }) => unknownBetween(instance, 0, now)),
    ...output,
    by_instance: bills
      .map(({ instance, total, by_state }) => ({
        uuid: instance.uuid,
        label: instance.label,
        machine_id: instance.machine_id,
        gpu_name: instance.gpu_name,
        dph: instance.dph,
        from: rfc3339(instance.billed_from),
        to: timeOrNull(instance.ended_at),
        ...spending(total, proofsOf(instance)),
        unknown_usd: unknownBetween(instance, 0, now),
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
    by_day: byDay(instances, now),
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

function byDay(instances: readonly Billed[], now: Instant): Costs['by_day'] {
  const days = new Map<Instant, number>();
  for (const instance of instances) {
    let booked = 0;
    for (
      let day = startOfDay(instance.billed_from);
      day <= (instance.ended_at ?? now);
      day += DAY
    ) {
      const byMidnight = spentBetween(instance, 0, Math.min(day + DAY, now));
      days.set(day, (days.get(day) ?? 0) + byMidnight - booked);
      booked = byMidnight;
    }
  }
  return [...days]
    .sort(([one], [other]) => one - other)
    .map(([day, usd]) => ({ day: rfc3339(day).slice(0, 10), usd }));
}
