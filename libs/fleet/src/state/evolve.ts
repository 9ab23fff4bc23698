import { afterClockStep } from '../clock';
import { isInstanceEvent, type FleetEvent, type InstanceEvent } from '../events';
import { DAY, timeOf, type Instant } from '../model/time';
import { onstartOf } from '../settings';
import { evolveBidHistory } from './bid-history';
import { evolveInstance } from './evolve-instance';
import { instancesWhere, UNREACHABLE, type Fleet, type Tombstone } from './fleet';
import { isLive, isOurLaunch, isOwn, tokenHashOf, type Instance } from './instance';
import { evolveLaunches } from './launches';
import { blankMachine, evolveMachine, machineIdIn } from './machine';
import { evolveMessages } from './messages';
import { evolveRollout } from './rollout';
import { withEnded, withLateCharge } from './spend';
import { evolveStrikes } from './strikes';
import { countTokens } from './tokens';
import { evolveModels } from './track-record';

/** The fleet after one more event. An event of an unknown type changes nothing. */
export const evolve = (fleet: Fleet, event: FleetEvent): Fleet => evolveDraft({ ...fleet }, event);

/** The same in place, so that many events can share one copy. If it throws, it has changed nothing. */
export function evolveDraft(draft: Fleet, event: FleetEvent): Fleet {
  const instance = draft.instances.get(event.subject);
  const changes = isInstanceEvent(event)
    ? instanceChanges(draft, event, instance)
    : otherChanges(draft, event);
  const launches = evolveLaunches(draft.launches, event, instance);
  const rollout = evolveRollout(draft.rollout, event, instance);
  const machines = evolveMachines(draft.machines, event);
  const strikes = evolveStrikes(draft.strikes, event);
  const models = evolveModels(draft.models, event);
  const last_event_at = timeOf(event) || draft.last_event_at;
  const always = { last_event_at, launches, rollout, machines, strikes, models };
  return Object.assign(draft, always, changes);
}

function evolveMachines(machines: Fleet['machines'], event: FleetEvent): Fleet['machines'] {
  const id = machineIdIn(event);
  if (id === null) return machines;
  const before = machines.get(id);
  const machine = evolveMachine(before ?? blankMachine(id), event);
  return machine === before ? machines : machines.set(id, machine);
}

function otherChanges(fleet: Fleet, event: FleetEvent): Partial<Fleet> {
  switch (event.type) {
    case 'drover.fleet.created':
      return { id: event.data.fleet_id, settings: { ...fleet.settings, ...event.data.settings } };
    case 'drover.fleet.frozen': {
      const { key, reason } = event.data;
      return {
        frozen: reason,
        frozen_by: [...fleet.frozen_by, key],
        frozen_at: fleet.frozen === null ? timeOf(event) : fleet.frozen_at,
        freezes: key === UNREACHABLE ? fleet.freezes : [...fleet.freezes, key],
      };
    }
    case 'drover.fleet.confirmed':
    case 'drover.fleet.thawed':
      return { frozen: null, frozen_by: [] };
    case 'drover.fleet.clock_stepped':
      return afterClockStep(fleet, event.data.by_ms, timeOf(event));
    case 'drover.fleet.attached':
      return { attached: true };
    case 'drover.fleet.runner_ids_reserved':
      return { last_runner_id: Math.max(fleet.last_runner_id, event.data.last) };
    case 'drover.fleet.charges_settled':
      return { charges_settled: Date.parse(event.data.day) + DAY };
    case 'drover.settings.changed': {
      const { changes } = event.data;
      const onstarts = changes.onstart === undefined ? fleet.onstarts : onstartsSoFar(fleet);
      return { settings: { ...fleet.settings, ...changes }, onstarts };
    }
    case 'drover.token.created': {
      const { name, role, sha256, by: created_by = null } = event.data;
      const token = { name, role, created_by, created_at: timeOf(event) };
      return { api_tokens: fleet.api_tokens.set(sha256, token) };
    }
    case 'drover.token.revoked':
      return { api_tokens: fleet.api_tokens.filter(({ name }) => name !== event.data.name) };
    case 'drover.agent.used_tokens':
      return { tokens: countTokens(fleet.tokens, event) };
    default:
      return evolveMessages(fleet, event);
  }
}

const onstartsSoFar = (fleet: Fleet): Fleet['onstarts'] =>
  Object.fromEntries(
    instancesWhere(fleet, (one) => isLive(one) && one.attempt !== null).map(({ uuid }) => [
      uuid,
      fleet.onstarts[uuid] ?? onstartOf(fleet.settings),
    ]),
  );

function instanceChanges(fleet: Fleet, event: InstanceEvent, before?: Instance): Partial<Fleet> {
  const uuid = event.subject;
  if (!before && event.type === 'drover.instance.charged')
    return withLateCharge(fleet, uuid, event.data);
  const tombstone = before ? undefined : fleet.ended.get(uuid);
  if (tombstone) return { ended: fleet.ended.set(uuid, evolveTombstone(tombstone, event)) };
  const instance = evolveInstance(before, event);
  if (!instance) return {};
  const at = timeOf(event);
  return {
    ...indexLabel(fleet, instance),
    bid_history: evolveBidHistory(fleet.bid_history, before, instance, at),
    last_runner_id: Math.max(fleet.last_runner_id, instance.runner_id ?? 0),
    ...(instance.ended_at === null ? keep(fleet, instance) : archive(fleet, instance, at)),
  };
}

function evolveTombstone(tombstone: Tombstone, { type, data }: InstanceEvent): Tombstone {
  if (type === 'drover.instance.diagnosed') return { ...tombstone, finding: data.finding.cause };
  return type === 'drover.instance.results' ? { ...tombstone, period: data.period } : tombstone;
}

const FREED_LABELS_KEPT = 1000;

function indexLabel({ by_label, freed_labels }: Fleet, instance: Instance): Partial<Fleet> {
  const { label, uuid, runner_id } = instance;
  // A launched worker could send any label, so it may not occupy one.
  if (isOurLaunch(instance)) return {};
  if (isLive(instance)) return { by_label: by_label.set(label, uuid) };
  if (by_label.get(label) !== uuid) return {};
  return {
    by_label: by_label.delete(label),
    freed_labels: [...freed_labels.slice(1 - FREED_LABELS_KEPT), { label, runner_id }],
  };
}

function keep({ instances, by_vast_id }: Fleet, instance: Instance): Partial<Fleet> {
  const { uuid, rental } = instance;
  return {
    instances: instances.set(uuid, instance),
    by_vast_id: rental ? by_vast_id.set(rental.vast_id, uuid) : by_vast_id,
  };
}

function archive(fleet: Fleet, instance: Instance, at: Instant): Partial<Fleet> {
  const { uuid, runner_id, machine_id, rental, jobs, kill } = instance;
  const missedDeadline = kill?.cause === 'unhealthy' || kill?.cause === 'timeout';
  const token_sha256 = tokenHashOf(instance);
  const holdsRental = rental && fleet.by_vast_id.get(rental.vast_id) === uuid;
  return {
    instances: fleet.instances.delete(uuid),
    by_vast_id: holdsRental ? fleet.by_vast_id.delete(rental.vast_id) : fleet.by_vast_id,
    ended: fleet.ended.set(uuid, {
      runner_id,
      machine_id,
      vast_id: rental?.vast_id ?? null,
      our_launch: isOurLaunch(instance),
      finding: instance.finding?.cause ?? null,
      ...(token_sha256 && { token_sha256 }),
      ...(jobs?.period && { period: jobs.period.id }),
      ...(isOwn(instance) && missedDeadline && { rejoins: true }),
    }),
    ...withEnded(fleet, instance, at),
  };
}
