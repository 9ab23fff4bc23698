import type { FleetRow, Unmanaged } from '@drover/api';
import type { ObservedView } from '@drover/bus';
import {
  deadlineOf,
  isOutbid,
  isOwn,
  mayBeBilling,
  openClaim,
  parseRentalLabel,
  proofsOf,
  rateIn,
  rfc3339,
  spentBetween,
  tallyOf,
  type Instance,
  type Instant,
  type Rental,
  type Settings,
} from '@drover/fleet';
import type { InstanceRecord } from '@drover/read-model';
import type { Market } from '../sources/observations';
import { timeIfAhead, timeOrNull } from '../times';
import { outbidSpells } from './outbid-spells';

interface RowContext {
  now: Instant;
  settings: Settings;
  market: Market;
  observed: ObservedView | null;
}

/** The listed rental that an instance runs on, whether or not it is this fleet's to destroy. */
export function listedRental(instance: Instance, { rentals }: Market): Rental | undefined {
  if (instance.ended_at !== null) return undefined;
  return rentals.get(instance.rental?.vast_id ?? openClaim(instance) ?? 0);
}

export function fleetRow(record: InstanceRecord, context: RowContext): FleetRow {
  const { now, market, observed } = context;
  const { rental, kill, ended_at, jobs } = record;
  const tally = tallyOf(record);
  const listed = listedRental(record, market);
  const outbid = isOutbid(record);
  const health = kill || outbid ? undefined : observed?.worker_health[record.uuid];
  const hadNoRental = ended_at !== null && rental === null && openClaim(record) === null;
  return {
    uuid: record.uuid,
    label: record.label,
    state: record.state,
    vast_id: rental?.vast_id ?? null,
    machine_id: record.machine_id,
    gpu_name: record.gpu_name,
    dph: record.dph,
    bid: record.bid ?? null,
    outbid,
    outbid_at: outbid ? timeOrNull(record.outbid_at) : null,
    min_bid: outbid ? (record.min_bid ?? null) : null,
    restarting: !kill && record.restarting === true,
    bench_rate: record.bench_rate,
    proofs_done: proofsOf(record),
    proofs_failed: tally?.failed ?? null,
    measured_rate: tally && rateIn(tally.recent),
    proof_kinds: jobs?.kinds ?? null,
    own: isOwn(record),
    suspended: record.suspension?.reason ?? null,
    kill_cause: kill?.cause ?? null,
    destroyed: record.destroyed_at !== null || hadNoRental,
    billing: mayBeBilling(record),
    origin: record.origin,
    runner_id: record.runner_id,
    num_gpus: record.num_gpus,
    min_rate: record.min_rate,
    kill_reason: kill?.reason ?? null,
    spent_usd: spentBetween(record, 0, now),
    created_at: rfc3339(record.created_at),
    entered_at: rfc3339(record.entered_at),
    killed_at: timeOrNull(kill?.at),
    ended_at: timeOrNull(ended_at),
    held_until: kill ? null : timeIfAhead(record.held_until, now),
    deadline: nextDeadline(record, context),
    heard_at: timeOrNull(health?.heard_at),
    prover_up: health?.prover_up ?? null,
    busy: health && record.running_at !== null ? health.idle_since === null : null,
    gpu_util: listed?.gpu_util ?? null,
    gpu_temp: listed?.gpu_temp ?? null,
    mem_usage_gb: listed?.mem_usage_gb ?? null,
    mem_limit_gb: listed?.mem_limit_gb ?? null,
    status_msg: listed?.status_msg ?? null,
    geolocation: rental?.geolocation ?? record.launch?.offer.geolocation ?? null,
    ssh_cmd: (listed ?? rental)?.ssh_cmd ?? null,
    history: record.history.map(({ state, at }) => ({ state, at: rfc3339(at) })),
    outbid_spells: outbidSpells(record).map(({ from, to }) => ({
      from: rfc3339(from),
      to: timeOrNull(to),
    })),
  };
}

function nextDeadline(
  instance: Instance,
  { settings, observed }: RowContext,
): FleetRow['deadline'] {
  if (!observed) return null;
  const contact = {
    health: observed.worker_health[instance.uuid],
    listening_since: observed.listening_since,
  };
  const deadline = deadlineOf(instance, settings, contact);
  if (!deadline) return null;
  const { at, setting, cause, reason } = deadline;
  return { at: rfc3339(at), setting, cause, reason };
}

/** The listed rentals that are not this fleet's, and that it has not destroyed since. */
export function foreignRentals(instances: readonly Instance[], { rentals }: Market): Rental[] {
  const ids = new Set<number | undefined>();
  const launchLabels = new Set<string | null>();
  for (const { rental, ended_at, destroyed_at, launch, label } of instances) {
    if (ended_at === null || destroyed_at !== null) ids.add(rental?.vast_id);
    if (launch && !rental && ended_at === null) launchLabels.add(label);
  }
  return [...rentals.values()].filter(
    ({ vast_id, label }) => !ids.has(vast_id) && !launchLabels.has(label),
  );
}

/** The id of the other Drover that rented it, if one did. */
export function otherFleetOf({ label }: Rental, ownId: string | null): string | null {
  const fleet_id = parseRentalLabel(label)?.fleet_id ?? null;
  return fleet_id === ownId ? null : fleet_id;
}

export function restOfAccount(rentals: readonly Rental[], ownId: string | null) {
  return {
    unmanaged: rentals.filter((rental) => !otherFleetOf(rental, ownId)).map(unmanagedRow),
    other_fleets: rentals.flatMap((rental) => {
      const fleet_id = otherFleetOf(rental, ownId);
      return fleet_id ? [{ ...unmanagedRow(rental), fleet_id }] : [];
    }),
  };
}

const unmanagedRow = (rental: Rental): Unmanaged => ({
  vast_id: rental.vast_id,
  label: rental.label,
  dph: rental.dph_total,
  gpu_name: rental.gpu_name,
  num_gpus: rental.num_gpus,
  status: rental.actual_status,
});
