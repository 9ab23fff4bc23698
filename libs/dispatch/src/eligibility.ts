import {
  instancesWhere,
  isLive,
  isOwn,
  isSuspended,
  MINUTE,
  SECOND,
  type Fleet,
  type Instance,
  type Instant,
  type ProofKinds,
  type Settings,
} from '@drover/fleet';
import { attemptsWith, blamesNobody, type Attempt, type Job } from './job';
import { loansOf, workerOf, type Context, type Queue } from './queue';

type Work = Pick<Job, 'kind' | 'market'>;

/** A worker with a free slot asks every 20 seconds. */
const ASKS_WITHIN = MINUTE;

export const machineOf = ({ machine_id, label }: Instance): string => String(machine_id ?? label);

const includes = (kinds: ProofKinds, { kind }: Work): boolean => kinds.split(',').includes(kind);

/** Curio verifies every proof but its own Snap's, and one bad Snap proof strands a whole batch. */
const isSafeOnRentals = (job: Work, { snap_on_rentals }: Settings): boolean =>
  job.kind !== 'snap' || job.market || snap_on_rentals;

/** Whether a machine that is rented now could prove it. */
export const rentalsMayTake = (job: Work, settings: Settings): boolean =>
  settings.worker_mode === 'dispatch' &&
  includes(settings.proof_kinds, job) &&
  isSafeOnRentals(job, settings);

export const mayTake = (instance: Instance, job: Work, settings: Settings): boolean =>
  instance.jobs !== null &&
  includes(instance.jobs.kinds, job) &&
  (isOwn(instance) || isSafeOnRentals(job, settings));

/** Whether any worker could ever take it, as things are set up. */
export const hasTaker = (job: Work, fleet: Fleet): boolean =>
  rentalsMayTake(job, fleet.settings) ||
  fleet.instances.some((one) => isLive(one) && mayTake(one, job, fleet.settings));

export const isInService = (queue: Queue, instance: Instance): boolean =>
  instance.state === 'running' &&
  instance.jobs !== null &&
  !isSuspended(instance) &&
  !queue.silent.includes(instance.uuid);

/** The workers that a job may wait for: in service, and asking for jobs or holding some. */
export function availableWorkers(
  queue: Queue,
  { fleet, now, wall_ahead_ms = 0 }: Context,
): Instance[] {
  return instancesWhere(fleet, (instance) => {
    if (!isInService(queue, instance)) return false;
    const lastSign = Math.max(
      workerOf(queue, instance.uuid).asked_at ?? 0,
      instance.entered_at - wall_ahead_ms,
    );
    return now - lastSign < ASKS_WITHIN || loansOf(queue, instance.uuid) > 0;
  });
}

const wasOn = (instance: Instance) => (attempt: Attempt) => attempt.machine === machineOf(instance);

const hasHad = (instance: Instance, { attempts }: Job): boolean => attempts.some(wasOn(instance));

/** Whether one of these workers could take the job, and has not had it. */
export const hasFreshTaker = (job: Job, workers: Instance[], settings: Settings): boolean =>
  workers.some((one) => mayTake(one, job, settings) && !hasHad(one, job));

/** From when a machine may have a job, given how it did with that job before. */
export function retryAt(queue: Queue, job: Job, instance: Instance, settings: Settings): Instant {
  const last = job.attempts.findLast(wasOn(instance));
  if (last?.outcome === 'error' || last?.outcome === 'timeout') {
    return last.ended_at + settings.job_timeout_s * SECOND;
  }
  const returns = attemptsWith(job, 'returned').filter(wasOn(instance)).length;
  if (returns === 0 || blamesNobody(job)) return 0;
  // Each return costs one of Curio's ten attempts.
  return returns === 1 && workerOf(queue, instance.uuid).suspected_for.length === 0 ? 0 : Infinity;
}

/** A machine gets a job a second time only if no other could have it, and not straight away. */
export function mayLend(
  queue: Queue,
  job: Job,
  instance: Instance,
  available: () => Instance[],
  { fleet: { settings }, now }: Context,
): boolean {
  if (!mayTake(instance, job, settings)) return false;
  if (!hasHad(instance, job)) return true;
  return (
    !hasFreshTaker(job, available(), settings) && now >= retryAt(queue, job, instance, settings)
  );
}
