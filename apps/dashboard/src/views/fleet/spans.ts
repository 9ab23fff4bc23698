import type { FleetRow, FleetView } from '@drover/api';
import type { State } from '@drover/fleet';
import { instant } from '../../format/times';

const A_DAY = 86_400_000;
const SAMPLES = 160;

export interface Period {
  from: number;
  to: number;
}

export interface Span extends Period {
  state: State;
}

/** The last day, or less for a younger fleet. The API lists nothing that ended earlier. */
export function periodOf({ instances, at }: FleetView): Period {
  const to = instances.reduce((last, row) => Math.max(last, instant(row.entered_at)), instant(at));
  const first = instances.reduce((min, row) => Math.min(min, instant(row.created_at)), to - 60_000);
  return { from: Math.max(first, to - A_DAY), to };
}

/** The time in each state. Killed lasts for as long as the instance went on billing. */
export function spansOf({ history, ended_at }: FleetRow, period: Period): Span[] {
  return history
    .map(({ state, at }, index) => {
      const end = history[index + 1]?.at ?? ended_at;
      const to = end === null ? Infinity : instant(end);
      return { state, from: Math.max(instant(at), period.from), to };
    })
    .filter(({ from, to }) => from < to);
}

export type Census = { at: number } & Partial<Record<State, number>>;

/** How many instances were in each state, at even steps. */
export function censusOf(view: FleetView): Census[] {
  const period = periodOf(view);
  const step = (period.to - period.from) / SAMPLES;
  const stepsTo = (time: number) => Math.ceil((time - period.from) / step - 1e-9);
  const census = Array.from({ length: SAMPLES + 1 }, (_, index): Census => ({
    at: Math.round(period.from + index * step),
  }));
  for (const { state, from, to } of view.instances.flatMap((row) => spansOf(row, period))) {
    for (const point of census.slice(stepsTo(from), stepsTo(to)))
      point[state] = (point[state] ?? 0) + 1;
  }
  return census;
}
