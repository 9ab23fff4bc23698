import type { FleetRow } from '@drover/api';
import type { State } from '@drover/fleet';
import type { Colour } from '../../charts/legend';
import { Badge, type Tone } from '../../ui/indicators';

/** A state, or being outbid in one. */
export type Phase = State | 'outbid';

/** A state is named for the step that was finished. People want to know the one under way. */
export const STATES: Record<Phase, { label: string; tone: Tone; colour: Colour }> = {
  launching: { label: 'Launching', tone: 'info', colour: 'sky' },
  registered: { label: 'Downloading', tone: 'info', colour: 'blue' },
  params_done: { label: 'Benchmarking', tone: 'info', colour: 'violet' },
  bench_done: { label: 'Starting', tone: 'info', colour: 'teal' },
  running: { label: 'Running', tone: 'good', colour: 'green' },
  draining: { label: 'Draining', tone: 'warn', colour: 'amber' },
  outbid: { label: 'Outbid', tone: 'warn', colour: 'grey' },
  killed: { label: 'Killed', tone: 'neutral', colour: 'red' },
};

const RESTARTING = { label: 'Restarting', tone: 'info' } as const;

export const isStillBilling = (row: FleetRow): boolean => row.state === 'killed' && row.billing;

export const isLive = (row: FleetRow): boolean => row.state !== 'killed';

export function StateBadge({ row }: { row: FleetRow }) {
  if (isStillBilling(row)) return <Badge loud>Killed, still billing</Badge>;
  if (row.suspended && isLive(row)) {
    return (
      <Badge tone="bad" title={row.suspended}>
        Suspended
      </Badge>
    );
  }
  const { label, tone } =
    row.restarting && row.state === 'running'
      ? RESTARTING
      : STATES[row.outbid ? 'outbid' : row.state];
  return (
    <Badge tone={tone} title={row.state}>
      {label}
    </Badge>
  );
}
