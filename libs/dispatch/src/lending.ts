// Which worker may take which job, and who gets the next one.
import {
  HOUR,
  instancesWhere,
  isLive,
  isOwn,
  isSuspended,
  JOBS_PER_GPU,
  MINUTE,
  rateOf,
  SECOND,
  sum,
  takesWork,
  type Fleet,
  type Instance,
  type Instant,
  type ProofKinds,
  type Settings,
} from '@drover/fleet';
import {
  attemptsWith,
  blamesNobody,
  deadlineOf,
  MACHINES_TO_TRY,
  type Attempt,
  type Job,
} from './job';
import {
  jobLentUnder,
  loansOf,
  withEffect,
  withJob,
  withWorker,
  workerOf,
  type Context,
  type Queue,
} from './queue';

type Work = Pick<Job, 'kind' | 'market'>;

/** A worker with a free slot asks every 20 seconds. */
const ASKS_WITHIN = MINUTE;

const machineOf = ({ machine_id, label }: Instance): string => String(machine_id ?? label);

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

const isInService = (queue: Queue, instance: Instance): boolean =>
  takesWork(instance) &&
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
      Math.max(instance.entered_at, instance.resumed_at ?? 0) - wall_ahead_ms,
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
function mayLend(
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

const slotsOf = ({ num_gpus }: Instance): number => JOBS_PER_GPU * (num_gpus ?? 1);

/** A worker has a free slot. If the answer is lost, asking with the same secret gives it again. */
export function ask(before: Queue, uuid: string, secret: string, { now, fleet }: Context): Queue {
  const queue = withWorker(withdraw(before, uuid, secret), uuid, { asked_at: now });
  if (jobLentUnder(queue, uuid, secret)) return withEffect(queue, { type: 'lent', uuid, secret });
  const instance = fleet.instances.get(uuid);
  const waiting = queue.asks.filter((one) => one.uuid === uuid).length;
  // Twice its slots, since a worker that restarts leaves its asks behind for a while.
  if (!instance || waiting >= 2 * slotsOf(instance)) return queue;
  return { ...queue, asks: [...queue.asks, { uuid, secret }] };
}

export const withdraw = (queue: Queue, uuid: string, secret: string): Queue => ({
  ...queue,
  asks: queue.asks.filter((one) => one.uuid !== uuid || one.secret !== secret),
});

/** Gives waiting jobs to the workers that ask. Run it after every other rule. */
export function lend(before: Queue, context: Context): Queue {
  if (before.asks.length === 0) return before;
  let queue = before;
  let found: Instance[] | undefined;
  const available = () => (found ??= availableWorkers(before, context));
  let takers: Taker[] | undefined;
  for (const job of inOrder(queue, available, context)) {
    takers ??= takersIn(queue, context);
    const taker = takers.find(({ instance }) => mayLend(queue, job, instance, available, context));
    if (!taker) continue;
    queue = lendTo(queue, job, taker, context);
    takers = undefined;
  }
  return queue;
}

/** The earliest deadline goes first, unless that would make the operator's own work late. */
function inOrder({ open }: Queue, available: () => Instance[], { fleet, now }: Context): Job[] {
  const deadline = (job: Job) => deadlineOf(job, fleet.settings);
  const jobs = [...open.values()]
    .filter(({ state }) => state === 'waiting')
    .sort((a, b) => deadline(a) - deadline(b) || a.number - b.number);
  if (!jobs.some(({ market }) => market)) return jobs;
  const gap = HOUR / Math.max(1, sum(available().map((instance) => rateOf(fleet, instance))));
  const ownIsLate = jobs.some((job, ahead) => !job.market && now + ahead * gap > deadline(job));
  return ownIsLate ? jobs.sort((a, b) => Number(a.market) - Number(b.market)) : jobs;
}

interface Taker {
  instance: Instance;
  secret: string;
  load: number;
}

/** Own machines first, and then those with the least to do. */
function takersIn(queue: Queue, context: Context): Taker[] {
  const loans = queue.open.valueSeq().countBy(({ loan }) => loan?.uuid);
  return queue.asks
    .flatMap(({ uuid, secret }) => {
      const instance = context.fleet.instances.get(uuid);
      const held = loans.get(uuid, 0);
      if (!instance || !isInService(queue, instance)) return [];
      return hasRoom(queue, instance, held, context)
        ? [{ instance, secret, load: held / slotsOf(instance) }]
        : [];
    })
    .sort((a, b) => Number(isOwn(b.instance)) - Number(isOwn(a.instance)) || a.load - b.load);
}

function hasRoom(queue: Queue, instance: Instance, held: number, { now }: Context): boolean {
  const { failures, failed_at, suspected_for } = workerOf(queue, instance.uuid);
  const isItsProof = ({ attempts }: Job) => attempts.at(-1)?.uuid === instance.uuid;
  if (suspected_for.length > 0 && (held > 0 || queue.unsettled.some(isItsProof))) return false;
  if (failures === 0) return held < slotsOf(instance);
  // A worker that fails at once would otherwise download the whole queue, job after job.
  const rest = failures < MACHINES_TO_TRY ? 0 : SECOND * 2 ** (failures - MACHINES_TO_TRY);
  return held === 0 && now - failed_at >= Math.min(rest, MINUTE);
}

function lendTo(before: Queue, job: Job, { instance, secret }: Taker, context: Context): Queue {
  const { now, newId } = context;
  const { uuid, rental } = instance;
  const wasIdle = loansOf(before, uuid) === 0;
  const queue = wasIdle ? withWorker(before, uuid, { working_since: now }) : before;
  const loan = {
    secret,
    id: newId(),
    uuid,
    machine: machineOf(instance),
    host_id: rental?.host_id ?? null,
    lent_at: now,
    downloads: 0,
    while_failing: workerOf(queue, uuid).failures > 0,
  };
  const lent = withJob(withdraw(queue, uuid, secret), { ...job, state: 'proving', loan });
  return withEffect(lent, { type: 'lent', uuid, secret });
}
