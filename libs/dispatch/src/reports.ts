import {
  HOUR,
  instancesWhere,
  isWorking,
  JOBS_PER_GPU,
  SECOND,
  takesWork,
  type CommandInput,
  type Instance,
} from '@drover/fleet';
import { isFull } from './call-history';
import { blamesNobody, MACHINES_TO_TRY, machinesWith, type Job } from './job';
import { availableWorkers, hasFreshTaker, mayTake, rentalsMayTake, retryAt } from './lending';
import { resultsReport, workerOf, type Context, type Queue, type Report } from './queue';

/** For the controller, every second. */
export function loanReport(
  queue: Queue,
  { fleet, now, wall_ahead_ms = 0 }: Context,
): CommandInput<'dispatcher.loans'> {
  const busy = new Set([...queue.open.values()].flatMap(({ loan }) => loan?.uuid ?? []));
  const idle = instancesWhere(
    fleet,
    (one) => one.jobs !== null && isWorking(one) && !busy.has(one.uuid),
  );
  const absent = idle.filter(({ uuid, entered_at }) => {
    const { asked_at, unreachable_at } = workerOf(queue, uuid);
    const entered = entered_at - wall_ahead_ms;
    return now - Math.max(asked_at ?? 0, unreachable_at, entered, queue.listening_since) >= HOUR;
  });
  return {
    busy: [...busy],
    drained: idle.filter(({ state }) => state === 'draining').map(({ uuid }) => uuid),
    absent: absent.map(({ uuid }) => uuid),
  };
}

/** Each worker's results in the period that is under way. */
export const openResults = ({ workers }: Queue): Report[] =>
  [...workers].flatMap(([uuid, { tally }]) => (tally ? [resultsReport(uuid, tally)] : []));

/** Curio's open calls of one kind. */
export interface CallFigures {
  kind: 'porep' | 'snap';
  market: boolean;
  for_rentals: boolean;
  waiting: number;
  proving: number;
  oldest_wait_s: number;
}

/** For the demand feed and GetStatus. */
export interface QueueFigures {
  calls: CallFigures[];
  /** Waiting jobs that every available worker has failed, or may not take. */
  need_machine: number;
  /** For how long no call has been open. */
  quiet_s: number;
  /** Whether Curio seems to have all the calls open that it may. */
  full: boolean;
  /** How many GPUs the most calls that were open at once would keep busy. */
  peak_gpus: number;
  call_timeout_s: number | null;
  /** Of the last hour. */
  arrivals: number;
  completions: number;
  failures: number;
  wait_p95_s: number;
  totals: Queue['totals'];
  uptime_s: number;
}

export function queueFigures(queue: Queue, context: Context): QueueFigures {
  const { now } = context;
  const called = [...queue.open.values()].filter(({ callers }) => callers > 0);
  const waiting = called.filter(({ state }) => state === 'waiting');
  const all = [...queue.open.values(), ...queue.unsettled.values(), ...queue.closed.values()];
  const endedLately = all.filter(({ ended_at }) => ended_at !== null && now - ended_at < HOUR);
  const lastCallEnded = Math.max(queue.started_at, ...all.map(({ ended_at }) => ended_at ?? 0));
  const waits = all
    .flatMap(({ received_at, attempts: [first], loan }) => {
      const lent_at = (first ?? loan)?.lent_at ?? 0;
      return now - lent_at < HOUR ? [(lent_at - received_at) / SECOND] : [];
    })
    .sort((a, b) => a - b);

  return {
    calls: (['porep', 'snap'] as const).flatMap((kind) =>
      [false, true].map((market) => callFigures(called, { kind, market }, context)),
    ),
    need_machine: needingMachine(queue, waiting, context).length,
    quiet_s: called.length > 0 ? 0 : Math.round((now - lastCallEnded) / SECOND),
    full: isFull(queue.calls, called.length),
    peak_gpus: Math.ceil(queue.calls.peak / JOBS_PER_GPU),
    call_timeout_s: queue.calls.timeout_s,
    arrivals: all.filter((job) => job.kind !== 'post' && now - job.received_at < HOUR).length,
    completions: endedLately.filter(({ state }) => state === 'done').length,
    failures: endedLately.filter(({ state }) => state === 'failed').length,
    wait_p95_s: Math.round(waits[Math.ceil(0.95 * waits.length) - 1] ?? 0),
    totals: queue.totals,
    uptime_s: Math.round((now - queue.started_at) / SECOND),
  };
}

/** To the planner, a worker that cannot prove a job looks like capacity all the same. */
function needingMachine(queue: Queue, waiting: Job[], context: Context): Job[] {
  const { settings } = context.fleet;
  const available = availableWorkers(queue, context);
  const running = instancesWhere(context.fleet, takesWork);
  return waiting.filter((job) => {
    if (!rentalsMayTake(job, settings) || hasFreshTaker(job, available, settings)) return false;
    const tried = machinesWith(job, 'error', 'timeout', 'returned');
    if (tried > 0 && tried < MACHINES_TO_TRY && !blamesNobody(job)) return true;
    // Past that the input is the likelier fault, and a worker that will try again is enough.
    const willTry = (one: Instance) =>
      mayTake(one, job, settings) && retryAt(queue, job, one, settings) < Infinity;
    return running.length > 0 && !running.some(willTry);
  });
}

function callFigures(
  called: Job[],
  work: Pick<CallFigures, 'kind' | 'market'>,
  { fleet, now }: Context,
): CallFigures {
  const jobs = called.filter(({ kind, market }) => kind === work.kind && market === work.market);
  const waiting = jobs.filter(({ loan }) => !loan);
  const oldest = Math.min(now, ...waiting.map(({ received_at }) => received_at));
  return {
    ...work,
    for_rentals: rentalsMayTake(work, fleet.settings),
    waiting: waiting.length,
    proving: jobs.length - waiting.length,
    oldest_wait_s: Math.round((now - oldest) / SECOND),
  };
}
