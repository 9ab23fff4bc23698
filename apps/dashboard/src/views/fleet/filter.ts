import type { FleetRow } from '@drover/api';
import { gpus, KILL_CAUSES, nameOf } from '../../format/words';
import { isLive, STATES } from './states';

const isWorking = ({ state, outbid, restarting }: FleetRow) =>
  (state === 'running' || state === 'draining') && !outbid && !restarting;

export const GROUPS = {
  all: { label: 'All', includes: () => true },
  working: { label: 'Working', includes: isWorking },
  booting: {
    label: 'Booting',
    includes: (row: FleetRow) => isLive(row) && !isWorking(row) && !row.outbid,
  },
  outbid: { label: 'Outbid', includes: (row: FleetRow) => row.outbid },
  killed: { label: 'Killed', includes: (row: FleetRow) => !isLive(row) },
};
export type Group = keyof typeof GROUPS;

/** Every word must occur somewhere in the row. */
export function searched(rows: FleetRow[], search: string): FleetRow[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter((row) => {
    const text = textOf(row);
    return words.every((word) => text.includes(word));
  });
}

const textOf = (row: FleetRow): string =>
  [
    nameOf(row),
    gpus(row),
    STATES[row.outbid ? 'outbid' : row.state].label,
    row.bid === null ? '' : 'bid',
    row.uuid,
    row.state,
    row.vast_id,
    row.machine_id,
    row.geolocation,
    row.kill_cause,
    row.kill_cause && KILL_CAUSES[row.kill_cause],
    row.kill_reason,
  ]
    .join(' ')
    .toLowerCase();
