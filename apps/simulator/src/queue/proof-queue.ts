import { HOUR, SECOND, type DemandFigures, type Instant } from '@drover/fleet';

/** A proof that a worker has taken. */
export interface Proof {
  id: number;
  posted_at: Instant;
}

/** Beyond this the oldest proofs expire, so that a queue which nobody serves stays small. */
const MAX_PENDING = 2000;

/** Proofs that wait, and what became of them in the last hour. Its times are simulated ones. */
export class ProofQueue {
  private readonly pending: Proof[] = [];
  private readonly running = new Set<Proof>();
  private readonly arrivals: Instant[] = [];
  private readonly completions: Instant[] = [];
  private lastId = 0;

  post(now: Instant, count = 1): void {
    for (let posted = 0; posted < count; posted++) {
      this.pending.push({ id: ++this.lastId, posted_at: now });
      this.arrivals.push(now);
    }
    this.pending.splice(0, this.pending.length - MAX_PENDING);
    inLastHour(this.arrivals, now);
  }

  claim(): Proof | null {
    const proof = this.pending.shift();
    if (proof) this.running.add(proof);
    return proof ?? null;
  }

  complete(now: Instant, proof: Proof): void {
    if (this.running.delete(proof)) this.completions.push(now);
    inLastHour(this.completions, now);
  }

  /** Its worker died, so it goes back to the front. */
  release(proof: Proof): void {
    if (this.running.delete(proof)) this.pending.unshift(proof);
  }

  figures(now: Instant): DemandFigures {
    return {
      pending: this.pending.length,
      running: this.running.size,
      arrivals_per_hr: inLastHour(this.arrivals, now),
      completions_per_hr: inLastHour(this.completions, now),
      oldest_wait_s: Math.max(0, Math.round((now - (this.pending[0]?.posted_at ?? now)) / SECOND)),
      upcoming: [],
      capped: false,
    };
  }
}

/** Drops the older times, and counts the rest. */
function inLastHour(times: Instant[], now: Instant): number {
  const first = times.findIndex((time) => time > now - HOUR);
  times.splice(0, first < 0 ? times.length : first);
  return times.length;
}
