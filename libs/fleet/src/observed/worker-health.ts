import type { Vitals } from '../model/heartbeat';
import type { Usage } from '../model/lifecycle';
import { SECOND, type Instant } from '../model/time';
import { isWorking, type Instance } from '../state/instance';

/** What a worker's heartbeats add up to. */
export interface WorkerHealth {
  first_heard_at: Instant;
  heard_at: Instant;
  /** The pause between its last two heartbeats. */
  gap: number;
  prover_up: boolean;
  prover_up_at: Instant | null;
  blocked_by: Vitals['blocked_by'];
  /** Null while it is busy, or has not said. */
  idle_since: Instant | null;
  /** Whether the answer to its last heartbeat was `drain`. */
  told_to_drain: boolean;
  /** When its count of proofs was first seen, and when it last rose. */
  counting_since: Instant | null;
  progressed_at: Instant | null;
  usage: Usage;
}

interface Beat {
  instance: Instance;
  vitals: Vitals;
  now: Instant;
  heartbeatTimeoutS: number;
}

export function nextHealth(
  last: WorkerHealth | undefined,
  { instance, vitals, now, heartbeatTimeoutS }: Beat,
): WorkerHealth {
  const gap = Math.min(now - (last?.heard_at ?? now), (heartbeatTimeoutS * SECOND) / 2);
  const wasIdle = last !== undefined && last.idle_since !== null;
  const before = last?.usage ?? instance.usage;
  const counter = vitals.proofs_done ?? null;
  const working = isWorking(instance);
  const done = working ? rise(before.counter, counter) : 0;
  const seconds = working ? gap / SECOND : 0;
  return {
    first_heard_at: last?.first_heard_at ?? now,
    heard_at: now,
    gap,
    prover_up: vitals.prover_up,
    prover_up_at: vitals.prover_up ? now : (last?.prover_up_at ?? null),
    blocked_by: vitals.blocked_by,
    idle_since: working && vitals.busy === false ? (last?.idle_since ?? now) : null,
    told_to_drain: instance.state === 'draining',
    counting_since: last?.counting_since ?? (counter === null ? null : now),
    progressed_at: done > 0 ? now : (last?.progressed_at ?? null),
    usage: {
      busy_s: before.busy_s + (wasIdle ? 0 : seconds),
      idle_s: before.idle_s + (wasIdle ? seconds : 0),
      proofs: before.proofs + done,
      counter: counter ?? before.counter,
    },
  };
}

/** A counter that fell has restarted from zero. */
function rise(before: number | null, counter: number | null): number {
  if (counter === null) return 0;
  return before === null || counter < before ? counter : counter - before;
}
