import {
  HOUR,
  isOwn,
  JOBS_PER_GPU,
  MINUTE,
  rateOf,
  SECOND,
  sum,
  type Instance,
} from '@drover/fleet';
import { isInService, machineOf, mayLend, availableWorkers } from './eligibility';
import { deadlineOf, MACHINES_TO_TRY, type Job } from './job';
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
