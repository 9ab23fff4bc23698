import type { Billed } from '../events';
import type { BilledAs, Rental } from '../model/rental';
import { rfc3339, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import type { Instance } from '../state/instance';
import type { Context } from './decision';
import { isQuiet, statusOf } from './market/condition';

/** Where it is not certain that the GPU is free of charge, it counts as running. */
function shownAs(rental: Rental): BilledAs {
  const status = statusOf(rental);
  if (status === 'created' || status === 'loading') return 'loading';
  if (status === 'offline') return 'offline';
  const isStopped = status === 'stopped' || (status === 'exited' && rental.cur_state === 'stopped');
  return isStopped ? 'stopped' : 'running';
}

/** The change in what a rental is billed for, if the marketplace's row shows one. */
export function billingSeen(
  fleet: Fleet,
  instance: Instance,
  seen: Rental,
  context: Context,
): { billed?: Billed } {
  const as = shownAs(seen);
  if (as === 'running') return billingStarted(instance, context);
  // A row can lag behind a worker that is up.
  const isUp =
    as === 'loading' ? instance.registered_at !== null : !isQuiet(fleet, instance, context);
  const [first, ...later] = instance.ledger.stretches;
  if (isUp || !first || (later.at(-1) ?? first).state === as) return {};
  const hasNeverRun = instance.launch && as === 'loading' && later.length === 0;
  const since = hasNeverRun ? first.from : downSince(instance, seen, context);
  return { billed: { as, since: rfc3339(since) } };
}

/** It takes missed heartbeats to believe a row, which may have shown this status for a while. */
function downSince({ uuid, ledger }: Instance, seen: Rental, { observed, now }: Context): Instant {
  const last = observed.sightings.get(seen.vast_id);
  const shown = last && shownAs(last.rental) === shownAs(seen) ? last.status_since : now;
  const heard = observed.worker_health.get(uuid)?.heard_at ?? 0;
  return Math.max(shown, heard, ledger.stretches.at(-1)?.from ?? 0);
}

/** A rental that is found running may have run ever since it was last seen not to. */
export function billingStarted(
  { ledger, rental }: Instance,
  { observed }: Context,
): { billed?: Billed } {
  const open = ledger.stretches.at(-1);
  if (!open || !rental || open.state === 'running') return {};
  const last = observed.sightings.get(rental.vast_id);
  const since = last && shownAs(last.rental) !== 'running' ? last.at : open.from;
  return { billed: { as: 'running', since: rfc3339(Math.max(since, open.from)) } };
}
