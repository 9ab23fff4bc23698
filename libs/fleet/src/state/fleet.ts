import { Map } from 'immutable';
import type { Role } from '../model/access';
import type { FindingCause } from '../model/finding';
import type { Instant } from '../model/time';
import { UNRECORDED_SETTINGS, type Settings } from '../settings';
import { Archive } from './archive';
import { NO_BIDS, type BidHistory } from './bid-history';
import { tokenHashOf, type Instance } from './instance';
import { NO_LAUNCHES, type Launches } from './launches';
import type { Machine } from './machine';
import { NO_MESSAGES, type Messages } from './messages';
import type { Rollout } from './rollout';
import type { Ended } from './spend';
import type { Strike } from './strikes';
import type { Tokens } from './tokens';
import type { Models } from './track-record';

/** All that the rules remember of an instance that has ended. The read model keeps the rest. */
export interface Tombstone {
  runner_id: number | null;
  machine_id: number | null;
  vast_id: number | null;
  our_launch: boolean;
  /** A worker that outlives its record must still be told to stop. */
  token_sha256?: string;
  finding: FindingCause | null;
  /** Of its latest results. */
  period?: string;
  /** An own machine that missed a deadline. It is to register again, and not to stop. */
  rejoins?: true;
}

interface ApiToken {
  name: string;
  role: Role;
  created_at: Instant;
  created_by: string | null;
}

/** The log, folded. Immutable, so a decision that is not stored leaves no trace. */
export interface Fleet extends Messages, Ended {
  id: string | null;
  settings: Settings;
  /** Why nothing may be rented or destroyed, or null. */
  frozen: string | null;
  /** When the latest spell of being frozen began. */
  frozen_at: Instant | null;
  /** Keys of the freezes that stand. */
  frozen_by: readonly string[];
  /** Keys of all freezes so far: confirmed damage must not freeze the fleet again. */
  freezes: readonly string[];
  /** Whether Curio has ever called the dispatcher. */
  attached: boolean;
  last_event_at: Instant;
  /** The sum of the wall clock's steps. The time less this is monotonic, across restarts too. */
  stepped_ms: number;

  /** Those that have not ended: live, or killed and perhaps still billing. */
  instances: Map<string, Instance>;
  ended: Archive<Tombstone>;
  /** Live workers that were started by hand. */
  by_label: Map<string, string>;
  /** The last holders of the labels that were freed most recently, latest last. */
  freed_labels: readonly { label: string; runner_id: number | null }[];
  by_vast_id: Map<number, string>;
  last_runner_id: number;
  /** The midnight before which charges are no longer read. */
  charges_settled: Instant;
  tokens: Tokens;
  /** The named ones, by their hashes. */
  api_tokens: Map<string, ApiToken>;
  /** The latest. */
  rollout: Rollout | null;
  /** What live rentals were started with, where the setting has changed since. By uuid. */
  onstarts: Readonly<Record<string, string>>;

  launches: Launches;
  bid_history: BidHistory;
  machines: Map<string, Machine>;
  strikes: readonly Strike[];
  models: Models;
}

export const EMPTY_FLEET: Fleet = {
  id: null,
  settings: UNRECORDED_SETTINGS,
  frozen: null,
  frozen_at: null,
  frozen_by: [],
  freezes: [],
  attached: false,
  last_event_at: 0,
  stepped_ms: 0,
  instances: Map(),
  ended: Archive.empty(),
  by_label: Map(),
  freed_labels: [],
  by_vast_id: Map(),
  last_runner_id: 0,
  ended_rentals: Archive.empty(),
  ended_spend: {},
  charges_settled: 0,
  tokens: { day: 0, used: 0, keys: [] },
  api_tokens: Map(),
  rollout: null,
  onstarts: {},
  launches: NO_LAUNCHES,
  bid_history: NO_BIDS,
  machines: Map(),
  strikes: [],
  models: {},
  ...NO_MESSAGES,
};

/** Timers look through the same fleet again and again, and an array is far quicker than its tree. */
const listed = new WeakMap<Fleet['instances'], Instance[]>();

export function instancesWhere({ instances }: Fleet, wanted: (one: Instance) => boolean) {
  const all = listed.get(instances) ?? [...instances.values()];
  listed.set(instances, all);
  return all.filter((instance) => wanted(instance));
}

export const instanceLabelled = (fleet: Fleet, label: string): Instance | undefined =>
  fleet.instances.get(fleet.by_label.get(label) ?? '');

/** The runner id of the killed worker that last had this label, if it is remembered. */
export const lastHolderOf = ({ freed_labels }: Fleet, label: string): number | null =>
  freed_labels.findLast((freed) => freed.label === label)?.runner_id ?? null;

export const instanceRenting = (fleet: Fleet, vastId: number | null): Instance | undefined =>
  vastId === null ? undefined : fleet.instances.get(fleet.by_vast_id.get(vastId) ?? '');

export const isKnown = (fleet: Fleet, uuid: string): boolean =>
  fleet.instances.has(uuid) || fleet.ended.has(uuid);

export function knowsToken(fleet: Fleet, uuid: string, sha256: string): boolean {
  const instance = fleet.instances.get(uuid);
  return sha256 === (instance ? tokenHashOf(instance) : fleet.ended.get(uuid)?.token_sha256);
}

/** The key of the one freeze that ends by itself. Any other awaits an operator. */
export const UNREACHABLE = 'unheard';

export const awaitsConfirmation = ({ frozen_by }: Fleet): boolean =>
  frozen_by.some((key) => key !== UNREACHABLE);

/** Whether a freeze has that key because the log was restored from a backup. */
export const isRestore = (key: string): boolean => key.startsWith('restore:');

/** Restored and not confirmed since, so it may be only a drill. */
export const isRestored = ({ frozen_by }: Fleet): boolean => frozen_by.some(isRestore);
