import { rowFilter, type FleetRow } from '@drover/api';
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

export function searched(rows: FleetRow[], search: string): FleetRow[] {
  const matches = rowFilter(search);
  return rows.filter((row) => matches(row, STATES[row.outbid ? 'outbid' : row.state].label));
}
