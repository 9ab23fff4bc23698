// An objective that cannot be met, in sentences.
import { formatSpan, plural, SECOND, usd, type Settings } from '@drover/fleet';
import type { Worker } from './worker';

type BudgetCap = 'max_dph' | 'max_daily_usd' | 'max_monthly_usd' | 'max_instances';
export type Cap = BudgetCap | 'target_proofs_hr' | 'max_launches_per_15m';

export interface WarmFloor {
  workers: number;
  /** Null while no price is known. */
  dph: number | null;
  daily_usd: number | null;
  /** The floor, and each cap that is too low for it. */
  settings: { min_proofs_hr: number } & Partial<Record<BudgetCap, number>>;
}

interface Obstacles {
  isTooShort: boolean;
  caps: Cap[];
  /** The workers that each cap allows. */
  limits: Record<Cap, number>;
  floor: WarmFloor;
}

export function causeInWords(settings: Settings, worker: Worker, obstacles: Obstacles): string {
  const { isTooShort, caps, limits, floor } = obstacles;
  const boot = `a boot (${worker.is_boot_timed ? 'measured at' : 'usually'} ${formatSpan(worker.boot)})`;
  const causes = [
    ...(isTooShort ? [`it is shorter than ${boot}`] : []),
    ...caps.map((cap) => capInWords(cap, settings[cap] ?? 0, limits[cap], worker)),
  ];
  const isSlow = !isTooShort && caps.every((cap) => limits[cap] >= floor.workers);
  const slow = isSlow ? [`from cold, the fleet cannot catch up after ${boot}`] : [];
  const why = [...causes, ...slow].join(', and ');
  const wait = formatSpan(settings.wait_slo_s * SECOND);
  return (
    `The objective, that 95% of proofs start within ${wait} (wait_slo_s), cannot ` +
    `be met${isTooShort ? ' from cold' : ''}: ${why}.`
  );
}

function capInWords(cap: Cap, value: number, limit: number, { rate }: Worker): string {
  if (cap === 'max_launches_per_15m') return `${cap} (${value}) lets the fleet grow too slowly`;
  const shown = cap === 'max_dph' || cap.endsWith('_usd') ? usd(value) : value;
  const allowed = limit > 0 ? plural(limit, 'worker') : 'no worker';
  const when = cap.endsWith('_usd') ? ' for as long as demand lasts' : '';
  return `${cap} (${shown}) allows ${allowed} of about ${Math.round(rate)} proofs/h${when}`;
}

export function remedyInWords(floor: WarmFloor, hasDemand: boolean): string {
  const { workers, dph, daily_usd } = floor;
  const { min_proofs_hr, ...caps } = floor.settings;
  const named = `warm floor (min_proofs_hr) of ${min_proofs_hr} proofs/h`;
  const effect = hasDemand
    ? `A ${named} would meet it for recent demand.`
    : `No demand has been seen yet. For single proofs, a ${named} is enough.`;
  const cost =
    dph === null || daily_usd === null
      ? 'whose price is not known while no offer can be read'
      : `at about ${usd(dph)} an hour or ${usd(daily_usd)} a day`;
  const raises = Object.entries(caps).map(([cap, value]) => `${cap}=${value}`);
  const needs = raises.length > 0 ? ` It needs ${raises.join(' and ')}.` : '';
  return `${effect} That is ${plural(workers, 'worker')}, ${cost}.${needs}`;
}
