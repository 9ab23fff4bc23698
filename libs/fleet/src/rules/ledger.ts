// What goes into a rental's ledger: how it is billed, from and until when, and its worker's usage.
// state/evolve-ledger.ts books these entries, and state/bill.ts sums them.
import { billedAs } from '@drover/marketplace/language';
import type { Context } from '../decision';
import { newEvent, type Billed, type NewEvent } from '../events';
import type { Usage } from '../model/lifecycle';
import type { Rental, RentalFacts } from '../model/rental';
import { HOUR, rfc3339, SECOND, type Instant } from '../model/time';
import { nextSighting } from '../observed';
import type { Fleet } from '../state/fleet';
import { isOutbid, isWorking, type Instance } from '../state/instance';
import { PROOFS_FOR_A_RATE } from '../state/track-record';
import { about, usageOf } from '../transitions';
import { isQuiet } from './reachability';

/** The change in what a rental is billed for, if the marketplace's row shows one. */
export function billingSeen(
  fleet: Fleet,
  instance: Instance,
  seen: Rental,
  context: Context,
): { billed?: Billed } {
  const { observed, now } = context;
  const as = billedAs(seen);
  if (as === 'running') return billingStarted(instance, context);
  // A row can lag behind a worker that is up.
  const isUp =
    !isOutbid(instance) &&
    (as === 'loading' ? instance.registered_at !== null : !isQuiet(fleet, instance, context));
  const { stretches } = instance.ledger;
  const [first, open] = [stretches[0], stretches.at(-1)];
  if (isUp || !first || !open || open.state === as) return {};
  const hasNeverRun = instance.launch && as === 'loading' && open === first;
  // It takes missed heartbeats to believe a row, which may have shown this status for a while.
  const shown = nextSighting(observed, seen, now, billedAs).status_since;
  const heard = observed.worker_health.get(instance.uuid)?.heard_at ?? 0;
  const since = hasNeverRun ? first.from : Math.max(shown, heard, open.from);
  return { billed: { as, since: rfc3339(since) } };
}

/** A rental that is found running may have run ever since it was last seen not to. */
export function billingStarted(
  { ledger, rental }: Instance,
  { observed }: Context,
): { billed?: Billed } {
  const open = ledger.stretches.at(-1);
  if (!open || !rental || open.state === 'running') return {};
  const last = observed.sightings.get(rental.vast_id);
  const since = last && billedAs(last.rental) !== 'running' ? last.at : open.from;
  return { billed: { as: 'running', since: rfc3339(Math.max(since, open.from)) } };
}

/** A rental that the log missed has been billing since the marketplace began it. */
export const sinceItsStart = ({ start_date }: RentalFacts, now: Instant) =>
  start_date && start_date > 0 ? { billed_from: rfc3339(Math.min(start_date * SECOND, now)) } : {};

/** Longer than it takes to be sure that a rental has gone. */
const LISTINGS_UNOBSERVED = 12;

/** When the rental was last known to exist, if that is too long ago to stand for its end. */
export function unobservedSince(
  { settings }: Fleet,
  instance: Instance,
  { observed, now }: Context,
) {
  const { uuid, rental, billed_from, registered_at, running_at, usage_at } = instance;
  const id = rental?.vast_id ?? 0;
  const signs = [
    ...[billed_from, registered_at, instance.bench_done_at, running_at, usage_at],
    ...[
      observed.worker_health.get(uuid)?.heard_at,
      observed.sightings.get(id)?.at,
      observed.delisted.get(id),
    ],
  ];
  const last = Math.max(...signs.map((at) => at ?? 0));
  const usualDelay = LISTINGS_UNOBSERVED * settings.monitor_interval_s * SECOND;
  return now - last > usualDelay ? last : undefined;
}

export function usageIfDue(fleet: Fleet, instance: Instance, context: Context): NewEvent[] {
  const { now } = context;
  const since = instance.usage_at ?? instance.running_at ?? now;
  if (!isWorking(instance) || now - since < fleet.settings.usage_interval_s * SECOND) return [];
  const usage = usageOf(instance, context);
  const data = { ...about(instance, 'worker'), usage, real_rate: realRate(instance, usage) };
  return [newEvent('drover.instance.usage', instance.uuid, data)];
}

/** The count is the host's word. Far above its own benchmark, it is not believed. */
const MOST_TIMES_THE_BENCHMARK = 2;

function realRate({ usage: before, bench_rate }: Instance, usage: Usage): number | null {
  const proofs = usage.proofs - before.proofs;
  const rate = proofs / (((usage.busy_s - before.busy_s) * SECOND) / HOUR);
  // The first count may include the benchmark's proofs, or a time before Drover knew the worker.
  if (before.counter === null || proofs < PROOFS_FOR_A_RATE) return null;
  return rate <= (bench_rate ?? 0) * MOST_TIMES_THE_BENCHMARK ? rate : null;
}
