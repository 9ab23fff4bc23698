import type { Memory } from '../memory';

export interface Launch {
  offer_id: number;
  machine_id: number;
  /** Dollars per hour for the GPUs. Absent if on demand. */
  bid?: number;
  dph: number;
  /** What it adds to `projected_proofs_hr`. */
  expected_rate: number;
  usd_per_proof: number;
  /** The dearer worker that is stopped once this one runs. */
  replaces?: string;
  reason: string;
}

interface TakeBack {
  uuid: string;
  reason: string;
}

interface Raise {
  uuid: string;
  bid: number;
  reason: string;
}

export interface Stop {
  uuid: string;
  cause: 'surplus' | 'over_cap' | 'long_idle' | 'outbid' | 'replaced';
  reason: string;
}

export interface Choice {
  launches: Launch[];
  take_backs: TakeBack[];
  /** Of outbid workers, which need no second boot. */
  raises: Raise[];
  stops: Stop[];
  /** A clause, with its numbers. */
  why: string;
  /** Whole sentences on what limited it. */
  remarks: string[];
  /** Whether offers would be used. Searches are rationed, so search only then. */
  wants_offers: boolean;
  /** Set if it is a cap that leaves no offer to rent. */
  priced_out?: string;
  memory: Memory;
}
