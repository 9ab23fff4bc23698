import { billedAs } from '@drover/marketplace/language';
import type { Context } from '../decision';
import type { Fault, KillCause } from '../model/lifecycle';
import { sightingOf, type Observed } from '../observed';
import type { Fleet } from '../state/fleet';
import { isOutbid, type Instance } from '../state/instance';
import { isQuiet } from './reachability';

/** Measured of the machine itself, so nothing else can be their cause. */
const INEXCUSABLE: KillCause[] = ['bench_failed', 'bad_host'];

/** Whose failure it is. A machine is blamed only if nothing else is known to explain it. */
export function ownerOf(
  fleet: Fleet,
  instance: Instance,
  { cause, fault = null }: { cause: KillCause; fault?: Fault | null },
  context: Context,
): Fault | null {
  const { observed } = context;
  if (fault !== 'machine') return fault;
  if (fleet.frozen !== null) return null;
  if (INEXCUSABLE.includes(cause)) return fault;

  const health = observed.worker_health.get(instance.uuid);
  if (isOutbid(instance)) return null;
  if (ranOutOfCredit(instance, observed)) return 'account';
  const isReportedDown = health?.prover_up === false && !isQuiet(fleet, instance, context);
  // An empty account stops every rental, and now nobody can check for one.
  if (observed.market.status === 'unreadable' && !isReportedDown) return null;
  if (mayHaveLostItsGpus(instance, observed) && isQuiet(fleet, instance, context)) return null;
  if (!health?.blocked_by || wasExcusedBefore(fleet, instance)) return fault;
  return health.blocked_by === 'network' ? 'network' : 'launch';
}

/** Whether the account has been seen empty since the worker was last known to be well. */
export function ranOutOfCredit(instance: Instance, observed: Observed): boolean {
  const { uuid, entered_at, resumed_at = 0 } = instance;
  const lastWell = Math.max(observed.worker_health.get(uuid)?.heard_at ?? entered_at, resumed_at);
  return observed.no_credit_at !== null && observed.no_credit_at >= lastWell;
}

/** The floor is only a hint, but a row's status may lag behind it. */
function mayHaveLostItsGpus(instance: Instance, observed: Observed): boolean {
  const { bid } = instance;
  const row = sightingOf(observed, instance)?.rental;
  if (bid === undefined || !row) return false;
  return billedAs(row) === 'stopped' || (row.min_bid ?? 0) > bid;
}

/** The cause is the host's word. It is not taken twice if another machine has booted in between. */
function wasExcusedBefore({ machines, launches }: Fleet, { machine_id }: Instance): boolean {
  const excusedAt = machines.get(String(machine_id))?.excused_at;
  return Boolean(excusedAt && excusedAt < launches.booted_at);
}
