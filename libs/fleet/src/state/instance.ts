import type { About, EventData } from '../events';
import type { Finding } from '../model/finding';
import type { Actor, Auth, Fault, KillCause, State, Usage } from '../model/lifecycle';
import { claimedVastId, type RentalFacts } from '../model/rental';
import type { Instant } from '../model/time';
import type { JobRecord, Tally } from './job-record';
import type { Ledger } from './ledger';

export type Launch = Omit<
  EventData<'drover.instance.launching'>,
  Exclude<keyof About, 'actor'> | 'from' | 'to' | 'min_rate' | 'key' | 'bid' | 'replaces'
>;

interface Kill {
  at: Instant;
  from: State | null;
  cause: KillCause;
  reason: string;
  actor: Actor;
  fault: Fault | null;
}

export interface Instance {
  uuid: string;
  /** The worker's own label once it has registered; until then the rental's. Untrusted text. */
  label: string;
  /** `joined` is a worker that was started by hand. */
  origin: 'launched' | 'adopted' | 'joined' | 'imported';
  state: State;
  created_at: Instant;
  entered_at: Instant;
  /** The sum of the wall clock's steps in its life, by which its times have been moved. */
  stepped_ms?: number;

  launch: Launch | null;
  /** The one create call that may have been sent. */
  attempt: { id: string; at: Instant; token_sha256: string | null } | null;
  rental: RentalFacts | null;
  /** Whether the marketplace has shown the rental, and not only promised it. */
  listed: boolean;
  billed_from: Instant | null;
  /** Its whole hourly price now, which is what the caps count. */
  dph: number;
  ledger: Ledger;
  machine_id: number | null;
  gpu_name: string | null;
  num_gpus: number | null;

  /** Dollars per hour for the GPUs. Absent if it is rented on demand. */
  bid?: number;
  /** Set while it is outbid, and kept if it is killed then. */
  outbid_at?: Instant | null;
  /** When it was first outbid since it last worked, or made a step of its boot. */
  interrupted_at?: Instant;
  /** When it last resumed, and how long it had been outbid by then, in all. */
  resumed_at?: Instant;
  outbid_ms?: number;
  /** The least bid that the marketplace shows, while it is outbid. */
  min_bid?: number | null;
  /** It was working when it was outbid, and its prover has not been up since it resumed. */
  restarting?: boolean;
  /** When its bid was last changed. */
  rebid_at?: Instant;
  /** The bid that the marketplace holds, until it has answered that change. */
  replaced_bid?: number | null;

  runner_id: number | null;
  auth: Auth | null;
  join_key: string | null;
  min_rate: number;
  bench_rate: number | null;
  registered_at: Instant | null;
  params_done_at: Instant | null;
  bench_done_at: Instant | null;
  running_at: Instant | null;

  /** Whether it is held to the heartbeat deadline. */
  reporting: boolean;
  /** When its latest hold ends or ended. Deadlines count from then. */
  held_until: Instant | null;
  drained_by: Actor | null;
  usage: Usage;
  usage_at: Instant | null;
  finding: Finding | null;

  /** Null until it has registered, and for a worker that finds its own work. */
  jobs: JobRecord | null;
  /** Of a worker that is a Curio node, from Curio's history. */
  node_tally: Tally | null;
  /** `provisional` ends when the worker shows that it is well, and leaves the kill to a deadline. */
  suspension: { cause: KillCause; reason: string; provisional?: boolean } | null;

  kill: Kill | null;
  /** By an operator, while the fleet was frozen. */
  destroy_ordered: boolean;
  destroyed_at: Instant | null;
  /** Its rental went at some unknown time between this and `destroyed_at`. */
  last_seen: Instant | null;
  /** Killed, with nothing left that could bill. */
  ended_at: Instant | null;
}

export const isLive = (instance: Instance): boolean => instance.state !== 'killed';

export const isWorking = ({ state }: Instance): boolean =>
  state === 'running' || state === 'draining';

export const isBooting = (instance: Instance): boolean => isLive(instance) && !isWorking(instance);

/** Rented by Drover itself, so that its worker has a token of its own. */
export const isOurLaunch = ({ origin }: Instance): boolean =>
  origin === 'launched' || origin === 'adopted';

/** The operator's machine: free, trusted with Snap, and never stopped. */
export const isOwn = ({ auth }: Instance): boolean => auth === 'own';

export const isBid = ({ bid }: Instance): boolean => bid !== undefined;

export const isOutbid = (instance: Instance): boolean =>
  isLive(instance) && typeof instance.outbid_at === 'number';

export const isChangingBid = ({ replaced_bid }: Instance): boolean =>
  typeof replaced_bid === 'number';

/** Running, with its GPUs, and with a prover that has been up since it last lost them. */
export const takesWork = (instance: Instance): boolean =>
  instance.state === 'running' && !isOutbid(instance) && !instance.restarting;

/** Booting or restarting, so that it will take work unless something goes wrong. */
export const isComing = (instance: Instance): boolean =>
  !isOutbid(instance) &&
  (instance.state === 'running' ? instance.restarting === true : isBooting(instance));

/** For how long it has been outbid, in all. */
export const timeOutbid = ({ outbid_at, outbid_ms = 0 }: Instance, now: Instant): number =>
  outbid_ms + now - (outbid_at ?? now);

export const awaitsCreate = ({ state, launch, attempt, rental }: Instance): boolean =>
  state === 'launching' && launch !== null && !attempt && !rental;

export const isSuspended = ({ suspension }: Instance): boolean => Boolean(suspension);

export const tallyOf = ({ jobs, node_tally }: Instance): Tally | null => jobs ?? node_tally;

/** Delivered proofs. Only where nobody else counts are they those that the worker has reported. */
export const proofsOf = ({ jobs, node_tally, usage }: Instance): number =>
  node_tally?.done ?? usage.proofs + (jobs?.done ?? 0);

export const mayBeBilling = (instance: Instance): boolean =>
  instance.ended_at === null && (isOurLaunch(instance) || instance.rental !== null);

export const isHeld = ({ held_until }: Instance, now: Instant): boolean =>
  held_until !== null && now < held_until;

/** The rental that a worker started by hand names, while the marketplace has not confirmed it. */
export const openClaim = (instance: Instance): number | null =>
  isOurLaunch(instance) || isOwn(instance) || instance.rental
    ? null
    : claimedVastId(instance.label);

/** Of its worker's own token. Where the log missed the create call, the marketplace supplies it. */
export const tokenHashOf = ({ attempt, rental }: Instance): string | undefined =>
  attempt?.token_sha256 ?? rental?.token_sha256 ?? undefined;
