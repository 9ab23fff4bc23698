import type { Plan } from './output';
import { capacity, type Situation } from './situation';
import { sum } from './units';
import { counted, dollars, perHour } from './words';

export type Actions = Pick<Plan, 'launches' | 'take_backs' | 'stops'>;

/** "Launch 2 workers (130 proofs/h, $1.20/h): why." */
export function explain({ launches, take_backs, stops }: Actions, why: string): string {
  const steps = [];
  if (take_backs.length > 0) steps.push(`take back ${counted(take_backs.length, 'worker')}`);
  if (launches.length > 0) {
    const rate = perHour(sum(launches, ({ expected_rate }) => expected_rate));
    const price = dollars(sum(launches, ({ dph }) => dph));
    steps.push(`launch ${counted(launches.length, 'worker')} (${rate}, ${price}/h)`);
  }
  if (stops.length > 0) steps.push(`stop ${counted(stops.length, 'worker')}`);
  const action = steps.join(' and ') || 'no change';
  return `${action.charAt(0).toUpperCase()}${action.slice(1)}: ${why}.`;
}

export function describeFleet({ running, booting, outside }: Situation): string {
  const coming = (awaited: boolean, state: string) => {
    const some = booting.filter(({ awaits_approval = false }) => awaits_approval === awaited);
    return some.length > 0 ? ` and ${perHour(capacity(some))} ${state}` : '';
  };
  const later = coming(false, 'booting') + coming(true, 'awaiting approval');
  const others = outside > 0 ? `, beside ${perHour(outside)} from Curio's other provers` : '';
  return `the fleet has ${perHour(capacity(running) - outside)} running${later}${others}`;
}
