import { DAY, type Instant } from '@drover/fleet';

/** What Curio's calls show of its configuration, which Drover cannot read. */
export interface CallHistory {
  count: number;
  /** The most that were open at once, and when that last was. */
  peak: number;
  peak_at: Instant;
  /** How often they have come back up to it, and no further. */
  refills: number;
  timeout_s: number | null;
}

export const NO_CALLS: CallHistory = { count: 0, peak: 0, peak_at: 0, refills: 0, timeout_s: null };

const DEFAULT_MAX_PENDING = 10;
const REFILLS_AT_A_LIMIT = 5;
/** While Curio prepares the next inputs, fewer calls are open than it allows. */
const NEARLY = 0.75;

export function withCall(
  past: CallHistory,
  { open, timeout_ms, now }: { open: number; timeout_ms: number | null; now: Instant },
): CallHistory {
  // The header is what was left when the call was sent, so it is a little under the setting.
  const timeout_s = timeout_ms === null ? null : Math.ceil(timeout_ms / 10_000) * 10;
  const calls = { ...past, count: past.count + 1, timeout_s };
  if (open > past.peak || now - past.peak_at > DAY) {
    return { ...calls, peak: open, peak_at: now, refills: 0 };
  }
  return open === past.peak ? { ...calls, peak_at: now, refills: past.refills + 1 } : calls;
}

/** Whether so many open calls look like all that MaxPending allows. */
export const isFull = ({ peak, refills }: CallHistory, open: number): boolean =>
  refills >= REFILLS_AT_A_LIMIT
    ? open > 1 && open >= NEARLY * peak
    : open === peak && peak >= DEFAULT_MAX_PENDING;
