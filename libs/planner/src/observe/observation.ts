import type { BidHistory, Instant, Models, TrackRecord } from '@drover/fleet';
import type { Memory } from '../memory';

export interface PlannerSettings {
  target_proofs_hr: number;
  min_proofs_hr: number;
  wait_slo_s: number;
  scale_down_after_s: number;
  min_rate: number;
  bids: 'off' | 'auto';
  /** What a worker downloads to boot, and for each proof. */
  params_gb: number;
  proof_gb: number;
}

/** Null means that the source does not know, which is not zero. */
export interface PlannerDemand {
  pending: number;
  running: number;
  arrivals_per_hr: number | null;
  completions_per_hr: number | null;
  oldest_wait_s: number | null;
  upcoming: readonly { in_s: number; count: number }[];
  capped: boolean;
  paid_completions_per_hr?: number;
  /** The part that is the operator's own sealing, and not the capped market's. */
  own?: { pending: number; completions_per_hr: number };
  /** What each prover that is not the fleet's does in an hour. */
  outside?: readonly { rate: number; idle: boolean }[];
  /** A job waits that no running worker can prove. */
  needs_machine?: boolean;
}

/** `dph` is the whole hourly price with that bid for the GPUs. */
interface BidPrice {
  bid: number;
  dph: number;
}

interface PlannerBid {
  /** What it costs while it is outbid, and what the same machine would cost on demand. */
  disk_dph: number;
  on_demand_dph: number;
  /** It has run, so it needs only a restart. */
  booted: boolean;
  /** When its latest restart began, which is the present if it is yet to resume. */
  resumed_at: Instant | null;
  outbid_at: Instant | null;
  /** What should win its GPUs back. */
  raise: BidPrice | null;
}

/** Before it is made. It cannot be outbid yet, so its prices do not matter. */
export const NEW_BID: PlannerBid = {
  ...{ disk_dph: 0, on_demand_dph: Infinity, booted: false },
  ...{ resumed_at: null, outbid_at: null, raise: null },
};

export interface PlannerInstance {
  uuid: string;
  /** A bid that restarts is booting. */
  state: 'booting' | 'running' | 'draining' | 'outbid';
  machine_id: number | null;
  /** Proofs per hour: measured, or expected while it boots, as `projected_proofs_hr` counts it. */
  rate: number;
  /** Delivered proofs show that rate. */
  proven?: boolean;
  dph: number;
  /** What its machine charges, as a multiple of its price. */
  overcharge?: number;
  /** What its boot downloads. */
  traffic_usd?: number;
  /** Absent if it is on demand. */
  bid?: PlannerBid;
  /** When it entered its state or, until it has run, the present less the time that it has booted. */
  since: Instant;
  /** Since when it has reported idle. Null when it is busy or has not said. */
  idle_since: Instant | null;
  /** The operator keeps it, so the planner never stops it. */
  held: boolean;
  /** It is draining, and the agent may put it back to work. */
  can_take_back: boolean;
  /** When its contract makes it drain, once that is so near that its successor is due. */
  leaves_at?: Instant | null;
  /** A launch that counts as booting, although a person has yet to approve it. */
  awaits_approval?: boolean;
}

/** What is left under each cap. Dollars and instances are negative when the fleet is over. */
export interface Budget {
  dph: number;
  /** The setting that leaves only that much. */
  cap?: string;
  /** Under a day's or a month's cap, which also counts a download, as spread over `hours`. */
  allowance?: { dph: number; hours: number };
  instances: number;
  launches: number;
  /** As many of those as may be bids. */
  bids: number;
  /** As many more as the queue can keep busy, where that is limited. */
  gpus?: number;
  /** Killed but not yet destroyed: it uses the budget now and will give it back unprompted. */
  ending?: { dph: number; instances: number };
}

export interface PlannerOffer {
  id: number;
  machine_id: number;
  gpu_name: string;
  num_gpus: number;
  /** Dollars per hour, disk included. */
  dph_total: number;
  inet_down: number | null;
  inet_down_cost: number | null;
  reliability: number | null;
  /** When the contract ends, in epoch seconds. */
  end_date: number | null;
  /** What its machine has charged, as a multiple of its prices. */
  overcharge?: number;
  /** Absent unless the agent may bid for it. */
  as_bid?: BidPrice & { disk_dph: number };
}

export interface Measured {
  /** By machine id. */
  machines: Readonly<Record<string, TrackRecord>>;
  gpus: Models;
}

/** The fleet and its demand as the planner sees them. */
export interface Observation {
  now: Instant;
  settings: PlannerSettings;
  /** Null when the feed is stale. */
  demand: PlannerDemand | null;
  market_readable: boolean;
  instances: readonly PlannerInstance[];
  budget: Budget;
  /** Why nothing may be launched at present, whatever the offer and the budget. */
  launch_block: string | null;
  /** Launches that an operator has lately turned down. */
  rejected_launches: number;
  /** Those that the controller would let it rent. Null until they have been searched. */
  offers: readonly PlannerOffer[] | null;
  /** The refusal of the cheapest offer, if only the caps keep every one from being rented. */
  priced_out?: string;
  measured: Measured;
  bid_history: BidHistory;
  /** From the previous plan. Null at first, and whenever it has been lost. */
  memory: Memory | null;
}

export const capacity = (instances: readonly PlannerInstance[]): number =>
  instances.reduce((total, { rate }) => total + rate, 0);

/** What it really costs an hour. The caps on rates count only its price. */
export const chargedDph = ({ dph, overcharge = 1 }: PlannerInstance): number => dph * overcharge;

export const isIdle = ({ state, idle_since }: PlannerInstance): boolean =>
  state === 'running' && idle_since !== null;
