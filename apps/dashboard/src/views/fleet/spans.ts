import type { FleetRow, FleetView } from '@drover/api';
import { instant } from '../../format/times';
import type { Phase } from './states';

const A_DAY = 86_400_000;
const SAMPLES = 160;

export interface Period {
  from: number;
  to: number;
}

export interface Span extends Period {
  state: Phase;
}

/** The last day, or less for a younger fleet. The API lists nothing that ended earlier. */
export function periodOf({ instances, at }: FleetView): Period {
  const to = instances.reduce((last, row) => Math.max(last, instant(row.entered_at)), instant(at));
  const first = instances.reduce((min, row) => Math.min(min, instant(row.created_at)), to - 60_000);
  return { from: Math.max(first, to - A_DAY), to };
}

/** Each change of phase, oldest first. The API's times sort as text. */
function phasesOf({ history, outbid_spells }: FleetRow): { state: Phase; at: string }[] {
  const edges = outbid_spells.flatMap(({ from, to }) => (to ? [from, to] : from));
  return [...history.map(({ at }) => at), ...edges]
    .sort()
    .flatMap((at): { state: Phase; at: string }[] => {
      const state = history.findLast((step) => step.at <= at)?.state;
      const isOut = outbid_spells.some(({ from, to }) => from <= at && (to === null || at < to));
      return state ? [{ state: isOut && state !== 'killed' ? 'outbid' : state, at }] : [];
    })
    .filter(({ state }, index, all) => state !== all[index - 1]?.state);
}

/** The time in each state. Killed lasts for as long as the instance went on billing. */
export function spansOf(row: FleetRow, period: Period): Span[] {
  const steps = phasesOf(row);
  return steps
    .map(({ state, at }, index) => {
      const end = steps[index + 1]?.at ?? row.ended_at;
      const to = end === null ? Infinity : instant(end);
      return { state, from: Math.max(instant(at), period.from), to };
    })
    .filter(({ from, to }) => from < to);
}

export type Census = { at: number } & Partial<Record<Phase, number>>;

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
