import type { FleetRow } from '@drover/api';
import type { Hardware, KillCause, Mode } from '@drover/fleet';

export const KILL_CAUSES: Record<KillCause, string> = {
  bench_failed: 'Failed benchmark',
  manual: 'Killed by hand',
  disappeared: 'Disappeared',
  timeout: 'Timed out',
  unhealthy: 'Unhealthy',
  bad_host: 'Banned machine',
  launch_failed: 'Launch failed',
  scaled_down: 'Scaled down',
};

export const MODES: Record<Mode, { label: string; meaning: string }> = {
  observe: { label: 'Observe', meaning: 'The agent records what it would do, and does nothing.' },
  approve: { label: 'Approve', meaning: 'The agent asks you before each launch and stop.' },
  auto: {
    label: 'Auto',
    meaning: 'The agent rents and stops workers by itself, within the budget.',
  },
};

export const gpus = ({ gpu_name, num_gpus }: Hardware): string =>
  gpu_name === null ? 'Unknown GPU' : `${num_gpus ?? 1}× ${gpu_name}`;

/** Until its worker registers, a launch has only the long label that marks its rental as ours. */
export function nameOf(row: Pick<FleetRow, 'uuid' | 'label'> & Partial<FleetRow>): string {
  if (!row.label.includes(row.uuid)) return row.label;
  return row.vast_id ? `C.${row.vast_id}` : row.uuid.slice(0, 8);
}

/** Joins what is known with dots. */
export const dotted = (...parts: (string | null | undefined | false)[]): string =>
  parts.filter(Boolean).join(' · ');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
