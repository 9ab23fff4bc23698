import type { Memory } from '../memory';

export interface Launch {
  offer_id: number;
  machine_id: number;
  dph: number;
  /** What it adds to `projected_proofs_hr`. */
  expected_rate: number;
  usd_per_proof: number;
  /** The dearer worker that is stopped once this one runs. */
  replaces?: string;
  reason: string;
}

export interface TakeBack {
  uuid: string;
  reason: string;
}

export interface Stop {
  uuid: string;
  cause: 'surplus' | 'over_cap' | 'long_idle' | 'replaced';
  reason: string;
}

export interface Choice {
  launches: Launch[];
  take_backs: TakeBack[];
  stops: Stop[];
  /** A clause, with its numbers. */
  why: string;
  /** Whole sentences on what limited it. */
  remarks: string[];
  /** Whether offers would be used. Searches are rationed, so search only then. */
  wants_offers: boolean;
  memory: Memory;
}
