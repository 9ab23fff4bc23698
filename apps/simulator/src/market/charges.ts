import { DAY, daysFrom, SECOND, sum, type Instant } from '@drover/fleet';
import type { Contract } from './contract';
import type { Row } from './rows';

const rounded = (usd: number): number => Number(usd.toFixed(3));

/** The days that a rental has been charged for, as they were known at a time. */
function daysOf(contract: Contract, first: Instant, last: Instant, knownAt: Instant) {
  const end = Math.min(knownAt, contract.gone_at, last);
  if (knownAt <= contract.rented_at) return [];
  return daysFrom(contract.rented_at, end)
    .filter((day) => day >= first)
    .map((day) => {
      const { rent, traffic } = contract.usageBetween(day, Math.min(day + DAY, knownAt));
      const corrections = contract.corrections.filter(
        (one) => one.day === day && one.at <= knownAt,
      );
      return {
        day,
        gpu: rounded(rent + sum(corrections.map(({ usd }) => usd))),
        bwd: rounded(traffic),
      };
    });
}

/** One row for each rental, summed over the days whose midnights are in the range. */
export function chargeRows(
  contracts: Contract[],
  first: Instant,
  last: Instant,
  knownAt: Instant,
): Row[] {
  return contracts.flatMap((contract) => {
    const days = daysOf(contract, first, last, knownAt);
    const [start, end] = [days[0], days.at(-1)].map((one) => (one?.day ?? 0) / SECOND);
    const items = (['gpu', 'bwd'] as const).map((type) => ({
      ...{ start, end, type, source: null, description: '', metadata: {}, items: [] },
      amount: rounded(sum(days.map((day) => day[type]))),
    }));
    if (days.length === 0) return [];
    return {
      ...{ start, end, type: 'instance', source: `instance-${contract.id}`, items },
      description: `Instance ${contract.id} Charges - ${days.length} day`,
      amount: rounded(sum(items.map(({ amount }) => amount))),
      metadata: contract.label ? { label: contract.label } : {},
    };
  });
}
