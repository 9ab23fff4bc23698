import type { Choice } from './choose/choice';
import { counted, dollars, perHour, sumOf } from './numbers';

export interface Plan extends Omit<Choice, 'why' | 'remarks'> {
  /** "Launch 2 workers (130 proofs/h, $1.20/h): why." */
  explanation: string;
}

export function explain({ why, remarks, ...choice }: Choice): Plan {
  const { launches, take_backs, raises, stops } = choice;
  const steps = [];
  if (take_backs.length > 0) steps.push(`take back ${counted(take_backs.length, 'worker')}`);
  if (raises.length > 0) steps.push(`raise ${counted(raises.length, 'bid')}`);
  if (launches.length > 0) {
    const bids = launches.filter(({ bid }) => bid !== undefined).length;
    const kinds = bids > 0 ? `${counted(bids, 'bid')}, ` : '';
    const rate = perHour(sumOf(launches, ({ expected_rate }) => expected_rate));
    const price = dollars(sumOf(launches, ({ dph }) => dph));
    steps.push(`launch ${counted(launches.length, 'worker')} (${kinds}${rate}, ${price}/h)`);
  }
  if (stops.length > 0) steps.push(`stop ${counted(stops.length, 'worker')}`);
  const action = steps.join(' and ') || 'no change';
  const sentence = `${action.charAt(0).toUpperCase()}${action.slice(1)}: ${why}.`;
  return { ...choice, explanation: [sentence, ...remarks].join(' ') };
}
