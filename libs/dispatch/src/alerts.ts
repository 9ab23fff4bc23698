import { isLive, isSuspended, type Instance } from '@drover/fleet';
import { keepsComingBack, type Job } from './job';
import { mayTake, rentalsMayTake } from './lending';
import type { Context, Queue } from './queue';

/** By key: what a person should know, or null while there is nothing. */
export function alertsFor(queue: Queue, context: Context): Record<string, string | null> {
  return { jobs_come_back: comingBack(queue), no_worker_for_job: untakeable(queue, context) };
}

function comingBack({ open, unsettled, closed }: Queue): string | null {
  const job =
    open.find(keepsComingBack) ?? unsettled.find(keepsComingBack) ?? closed.find(keepsComingBack);
  if (!job) return null;
  return (
    `Curio sent ${job.request_id} again after proofs from two machines, so the fault is likely ` +
    "on its side. Read that task's errors in Curio: its node may lack the verifying keys."
  );
}

function untakeable({ open }: Queue, { fleet }: Context): string | null {
  const { settings } = fleet;
  const couldTake = (job: Job) => (one: Instance) =>
    isLive(one) && !isSuspended(one) && mayTake(one, job, settings);
  const job = open.find(
    (one) =>
      one.state === 'waiting' &&
      !rentalsMayTake(one, settings) &&
      !fleet.instances.some(couldTake(one)),
  );
  if (!job) return null;
  const remedy =
    settings.worker_mode === 'custom'
      ? 'set worker_mode=dispatch'
      : 'set proof_kinds=porep,snap and snap_on_rentals=true, if you accept that nobody verifies them';
  return (
    `${job.request_id} waits, and no rental may take it, so none is rented for it. Join a machine ` +
    `of your own with DROVER_OWN_TOKEN, or ${remedy}.`
  );
}
