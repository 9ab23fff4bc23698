// What instances are called and found by, alike in the gateway and the dashboard.
import type { Hardware, KillCause } from '@drover/fleet';
import type { FleetRow } from '../shapes/fleet';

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

export const gpus = ({ gpu_name, num_gpus }: Hardware): string =>
  gpu_name === null ? 'Unknown GPU' : `${num_gpus ?? 1}× ${gpu_name}`;

/** Until its worker registers, a launch has only the long label that marks its rental as ours. */
export function nameOf(row: Pick<FleetRow, 'uuid' | 'label'> & Partial<FleetRow>): string {
  if (!row.label.includes(row.uuid)) return row.label;
  return row.vast_id ? `C.${row.vast_id}` : row.uuid.slice(0, 8);
}

/** Every word of the search must occur somewhere in the row, or in `more`. */
export function rowFilter(search: string): (row: FleetRow, more?: string) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return (row, more = '') => {
    const text = `${textOf(row)} ${more}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

const textOf = (row: FleetRow): string =>
  [
    nameOf(row),
    gpus(row),
    row.bid === null ? '' : 'bid',
    row.uuid,
    row.state,
    row.vast_id,
    row.machine_id,
    row.geolocation,
    row.kill_cause,
    row.kill_cause && KILL_CAUSES[row.kill_cause],
    row.kill_reason,
  ].join(' ');
