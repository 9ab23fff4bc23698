import { MINUTE, SECOND, type Instant, type Settings, type WorkKind } from '@drover/fleet';

export type Kind = 'porep' | 'snap' | 'post';

/** A call of Curio's, without its input. */
export interface Request {
  /** Its id with a hash of its body. Curio uses an id again when a sector is sealed afresh. */
  key: string;
  request_id: string;
  kind: Kind;
  /** A proof that Curio sells, and not one of the operator's own. */
  market: boolean;
  /** Zero if the call does not say. */
  sector_size: number;
}

/** A job that a worker has been lent. */
export interface Loan {
  /** The worker chose it, and nobody else knows it. */
  secret: string;
  /** What the worker's daemon knows the job as. */
  id: string;
  uuid: string;
  /** Workers that come and go on one machine count as one. */
  machine: string;
  host_id: number | null;
  lent_at: Instant;
  downloads: number;
  /** The worker's last job had failed. */
  while_failing: boolean;
}

/**
 * `lost`: the worker was killed, fell silent or gave the job back.
 * `returned`: Curio was given the proof, and sent the job again.
 */
export type Outcome = 'proved' | 'error' | 'timeout' | 'lost' | 'returned';

export interface Attempt extends Pick<Loan, 'id' | 'uuid' | 'machine' | 'host_id' | 'lent_at'> {
  outcome: Outcome;
  ended_at: Instant;
  error: string | null;
  /** The worker's time with work since its attempt before. */
  work_ms: number;
  /** Failures of one worker with no proof in between have the same number. */
  streak: number;
  /** Curio's history gives another cause for its return, or its worker was out of service. */
  excused?: boolean;
}

export interface Proof {
  bytes: Uint8Array;
  /** The daemon's own timings. They are passed on to Curio's log, and nothing else. */
  timings: { srs_load_ms: number; synthesis_ms: number; gpu_compute_ms: number };
}

export interface Job extends Omit<Request, 'sector_size'> {
  /** Counts the jobs in the order of their arrival. */
  number: number;
  state: 'waiting' | 'proving' | 'done' | 'failed';
  received_at: Instant;
  /** Curio's open calls for it. */
  callers: number;
  loan: Loan | null;
  attempts: readonly Attempt[];
  /** A proof that no caller has received yet. */
  kept: Proof | null;
  /** When Curio was given the proof, for as long as that has not settled. */
  delivered_at: Instant | null;
  ended_at: Instant | null;
  error: string | null;
}

/** After these many machines, a failure is the input's. */
export const MACHINES_TO_TRY = 3;

const MARKET_DEADLINE = 45 * MINUTE;

/** By when it should start. */
export const deadlineOf = (job: Job, { wait_slo_s }: Settings): Instant =>
  job.received_at + Math.min(wait_slo_s * SECOND, job.market ? MARKET_DEADLINE : Infinity);

export const workKindOf = ({ kind, market }: Job): WorkKind =>
  market ? 'market' : kind === 'snap' ? 'snap' : 'porep';

const machinesIn = (attempts: readonly Attempt[]): number =>
  new Set(attempts.map(({ machine }) => machine)).size;

/** The attempts with one of these outcomes that nothing excuses. */
export const attemptsWith = ({ attempts }: Job, ...outcomes: Outcome[]): Attempt[] =>
  attempts.filter(({ outcome, excused }) => outcomes.includes(outcome) && !excused);

export const machinesWith = (job: Job, ...outcomes: Outcome[]): number =>
  machinesIn(attemptsWith(job, ...outcomes));

/** Two machines do not forge the same proof: the fault is on Curio's side. */
export const blamesNobody = (job: Job): boolean => machinesWith(job, 'returned') > 1;

export const keepsComingBack = ({ attempts }: Job): boolean =>
  machinesIn(attempts.filter(({ outcome }) => outcome === 'returned')) > 1;

const LONGEST_TEXT = 300;

/** A host's text ends up in Curio's task history and in terminals. */
export function cleaned(text: string): string {
  const plain = text
    .slice(0, 4 * LONGEST_TEXT)
    .replace(/[^\x21-\x7e]+/g, ' ')
    .trim();
  return plain.length > LONGEST_TEXT ? `${plain.slice(0, LONGEST_TEXT - 3)}...` : plain;
}
