import type { About, EventData, InstanceEvent } from '../events';
import type { Results } from '../model/jobs';
import { NO_USAGE } from '../model/lifecycle';
import { timeOf, type Instant } from '../model/time';
import { bookResults, evolveLedger } from './evolve-ledger';
import { isWorking, mayBeBilling, openClaim, tallyOf, timeOutbid, type Instance } from './instance';
import { blankJobRecord, NO_TALLY, withResults } from './job-record';
import { EMPTY_LEDGER } from './ledger';

/** One instance after one of its events. Undefined if the event that began it is missing. */
export function evolveInstance(
  instance: Instance | undefined,
  event: InstanceEvent,
): Instance | undefined {
  const at = timeOf(event);
  const before = instance ?? begin(event, at);
  if (!before) return undefined;
  const next = { ...before, ...changes(before, event, at) };
  next.ledger = evolveLedger(before, next, event);
  return next;
}

function begin(event: InstanceEvent, at: Instant): Instance | undefined {
  switch (event.type) {
    case 'drover.instance.launching':
      return blank(event.subject, 'launched', event.data, at);
    case 'drover.instance.adopted':
      return blank(event.subject, 'adopted', event.data, at);
    case 'drover.instance.registered':
      return event.data.from ? undefined : blank(event.subject, 'joined', event.data, at);
    case 'drover.instance.imported':
      return blank(event.subject, 'imported', event.data, at);
    default:
      return undefined;
  }
}

function changes(instance: Instance, event: InstanceEvent, at: Instant): Partial<Instance> {
  switch (event.type) {
    case 'drover.instance.launching': {
      const { offer, image, disk_gb, traffic_usd, actor, reason, run_id, min_rate } = event.data;
      const { proof_kinds, max_dph, behind, bid } = event.data;
      const launch = { offer, image, disk_gb, proof_kinds, traffic_usd, actor, reason, run_id };
      return {
        min_rate,
        launch: { ...launch, ...(max_dph !== undefined && { max_dph }), ...(behind && { behind }) },
        ...(bid !== undefined && { bid }),
      };
    }
    case 'drover.instance.create_attempted': {
      const { attempt_id: id, token_sha256 = null } = event.data;
      return { attempt: { id, at, token_sha256 } };
    }
    case 'drover.instance.create_postponed':
      return { attempt: null };
    case 'drover.instance.adopted':
      return {
        rental: event.data.rental,
        listed: true,
        billed_from: Date.parse(event.data.billed_from ?? event.time),
        min_rate: event.data.min_rate,
        ...bidsShown(event.data),
      };
    case 'drover.instance.rented':
    case 'drover.instance.rental_changed': {
      const { rental, dph, machine_id, gpu_name, num_gpus } = event.data;
      const began = 'billed_from' in event.data ? event.data.billed_from : undefined;
      const billed_from =
        instance.billed_from ?? instance.attempt?.at ?? Date.parse(began ?? event.time);
      const listed = event.type === 'drover.instance.rental_changed' || event.data.listed;
      const facts = { rental, listed, dph, machine_id, gpu_name, num_gpus, billed_from };
      return { ...facts, ...bidsShown(event.data) };
    }
    case 'drover.instance.imported':
      return imported(event.data, at);
    case 'drover.instance.registered': {
      const { label, runner_id, min_rate, auth, join_key = null, proof_kinds } = event.data;
      const identity = { label, runner_id, min_rate, auth, join_key, reporting: auth !== 'none' };
      const jobs = proof_kinds ? blankJobRecord(proof_kinds) : null;
      return { ...identity, jobs, state: 'registered', entered_at: at, registered_at: at };
    }
    case 'drover.instance.params_done':
      return { state: 'params_done', entered_at: at, params_done_at: at };
    case 'drover.instance.bench_done':
      return {
        state: 'bench_done',
        entered_at: at,
        bench_done_at: at,
        bench_rate: event.data.rate,
      };
    case 'drover.instance.running':
      return {
        state: 'running',
        entered_at: at,
        running_at: instance.running_at ?? at,
        drained_by: null,
      };
    case 'drover.instance.draining':
      return { state: 'draining', entered_at: at, drained_by: event.data.actor };
    case 'drover.instance.outbid': {
      const { interrupted_at: earlier = 0, entered_at, restarting } = instance;
      const hasGotNowhere = isWorking(instance) ? restarting : earlier >= entered_at;
      const interrupted_at = hasGotNowhere ? earlier : at;
      return { outbid_at: at, interrupted_at, min_bid: event.data.min_bid, restarting: false };
    }
    case 'drover.instance.resumed': {
      const outbid_ms = timeOutbid(instance, at);
      const restarting = isWorking(instance) && instance.reporting;
      return { outbid_at: null, min_bid: null, resumed_at: at, outbid_ms, restarting };
    }
    case 'drover.instance.restarted':
      return { restarting: false };
    case 'drover.instance.bid_changed':
      return { bid: event.data.bid, dph: event.data.dph, rebid_at: at, replaced_bid: instance.bid };
    case 'drover.instance.bid_placed':
      return { replaced_bid: null };
    case 'drover.instance.bid_refused':
      return { bid: instance.replaced_bid ?? instance.bid, replaced_bid: null };
    case 'drover.instance.killed':
      return killed(instance, event.data, at);
    case 'drover.instance.destroy_ordered':
      return { destroy_ordered: true };
    case 'drover.instance.destroyed': {
      const { last_seen } = event.data;
      return {
        destroyed_at: at,
        ended_at: at,
        last_seen: last_seen ? Date.parse(last_seen) : null,
      };
    }
    case 'drover.instance.charged':
      // Its rental may have come and gone unseen.
      return { billed_from: instance.billed_from ?? instance.attempt?.at ?? instance.created_at };
    case 'drover.instance.unlinked':
      return { ended_at: at };
    case 'drover.instance.held':
      return { held_until: Date.parse(event.data.until) };
    case 'drover.instance.released':
      return { held_until: at };
    case 'drover.instance.reporting':
      return { reporting: true };
    case 'drover.instance.usage':
      return { usage: event.data.usage, usage_at: at };
    case 'drover.instance.results':
      return tallied(instance, event.data, at);
    case 'drover.instance.struck':
      return {};
    case 'drover.instance.suspended': {
      const { cause, reason, provisional } = event.data;
      return { suspension: { cause, reason, ...(provisional && { provisional }) } };
    }
    case 'drover.instance.reinstated':
      return { suspension: null };
    case 'drover.instance.diagnosed':
      return { finding: event.data.finding };
  }
}

const bidsShown = ({ bid, min_bid }: { bid?: number; min_bid?: number }) => ({
  ...(bid !== undefined && { bid }),
  ...(min_bid !== undefined && { min_bid }),
});

export function tallied(instance: Instance, results: Results, at: Instant): Partial<Instance> {
  const { jobs, node_tally } = instance;
  if (tallyOf(instance)?.period?.id === results.period) return {};
  const tally = jobs
    ? { jobs: withResults(jobs, results, at) }
    : { node_tally: withResults(node_tally ?? NO_TALLY, results, at) };
  return { ...tally, ledger: bookResults({ ...instance, ...tally }, results, at) };
}

function killed(
  instance: Instance,
  { from, cause, reason, actor, fault, rate, usage }: EventData<'drover.instance.killed'>,
  at: Instant,
): Partial<Instance> {
  const mayHaveRental = mayBeBilling(instance) || openClaim(instance) !== null;
  return {
    state: 'killed',
    entered_at: at,
    kill: { at, from, cause, reason, actor, fault },
    usage,
    ended_at: mayHaveRental ? null : at,
    ...(rate !== undefined && { bench_rate: rate, bench_done_at: at }),
  };
}

function imported(row: EventData<'drover.instance.imported'>, at: Instant): Partial<Instance> {
  const { runner_id, state, min_rate, bench_rate, rental } = row;
  const kill = row.kill && { ...row.kill, at: Date.parse(row.kill.at) };
  return {
    runner_id,
    state,
    min_rate,
    bench_rate,
    rental,
    listed: rental !== null,
    auth: 'none',
    created_at: Date.parse(row.registered_at),
    registered_at: Date.parse(row.registered_at),
    params_done_at: row.params_done_at === null ? null : Date.parse(row.params_done_at),
    bench_done_at: row.bench_done_at === null ? null : Date.parse(row.bench_done_at),
    running_at: state === 'running' ? at : null,
    billed_from: rental && !kill ? at : null,
    ...(kill && {
      kill: { ...kill, from: null, actor: 'import', fault: null },
      entered_at: kill.at,
      ended_at: kill.at,
    }),
  };
}

function blank(uuid: string, origin: Instance['origin'], about: About, at: Instant): Instance {
  return {
    uuid,
    label: about.label,
    origin,
    state: 'launching',
    created_at: at,
    entered_at: at,
    launch: null,
    attempt: null,
    rental: null,
    listed: false,
    billed_from: null,
    dph: about.dph,
    ledger: EMPTY_LEDGER,
    machine_id: about.machine_id,
    gpu_name: about.gpu_name,
    num_gpus: about.num_gpus,
    runner_id: null,
    auth: null,
    join_key: null,
    min_rate: 0,
    bench_rate: null,
    registered_at: null,
    params_done_at: null,
    bench_done_at: null,
    running_at: null,
    reporting: false,
    held_until: null,
    drained_by: null,
    usage: NO_USAGE,
    usage_at: null,
    finding: null,
    jobs: null,
    node_tally: null,
    suspension: null,
    kill: null,
    destroy_ordered: false,
    destroyed_at: null,
    last_seen: null,
    ended_at: null,
  };
}
