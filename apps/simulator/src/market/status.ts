import { SECOND, type Instant, type Rental } from '@drover/fleet';
import type { Machine } from './machine';

export type Status = Pick<
  Rental,
  'actual_status' | 'intended_status' | 'cur_state' | 'next_state' | 'status_msg'
>;

export interface Phase {
  from: Instant;
  status: Status;
}

const allocated = (actual_status: string | null, status_msg: string | null = null): Status => ({
  actual_status,
  intended_status: 'running',
  cur_state: 'running',
  next_state: 'running',
  status_msg,
});

export const STOPPED: Status = {
  actual_status: 'stopped',
  intended_status: 'stopped',
  cur_state: 'stopped',
  next_state: 'stopped',
  status_msg: null,
};

export const RUNNING = allocated('running', 'success, running');

/** The statuses that a rental of this machine goes through if nobody interferes. */
export function expectedPhases(
  machine: Machine,
  start: Instant,
  speedup: number,
): [Phase, ...Phase[]] {
  const after = (span: number, status: Status): Phase => ({ from: start + span / speedup, status });
  const { pull_ms, fault } = machine;
  const faultAt = pull_ms + machine.params_ms + machine.bench_ms + machine.fault_after_ms;

  const phases = [after(pull_ms / 10, allocated('loading', '7d2a41c09be3: Pulling fs layer'))];
  if (fault === 'broken_pull') {
    phases.push(after(pull_ms / 2, allocated('loading', 'error pulling image: unexpected EOF')));
  } else if (fault !== 'never_boots') {
    phases.push(after(pull_ms, RUNNING));
  }
  if (fault === 'host_offline') phases.push(after(faultAt, allocated('offline')));
  if (fault === 'container_exit') phases.push(after(faultAt, allocated('exited')));

  const end = (machine.end_date ?? Infinity) * SECOND;
  const ending =
    end < Infinity ? [{ from: end, status: { ...STOPPED, actual_status: 'exited' } }] : [];
  return [after(0, allocated(null)), ...phases.filter(({ from }) => from < end), ...ending];
}

/** Where it is unconfirmed whether a status bills the GPU, it does. */
export function billedFor({ actual_status, cur_state }: Status): 'nothing' | 'disk' | 'everything' {
  switch (actual_status) {
    case 'offline':
      return 'nothing';
    case null:
    case 'created':
    case 'loading':
    case 'stopped':
      return 'disk';
    default:
      return cur_state === 'running' ? 'everything' : 'disk';
  }
}
