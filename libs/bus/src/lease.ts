import { Conflict, messageOf, Unavailable } from './errors';
import type { Entry, Stream } from './jetstream/stream';
import { pause } from './pause';

/** Where a replica serves what is too large for NATS, and the bearer token that it asks for. */
export interface ReplicaAddress {
  url: string;
  token: string;
}

export interface LeaseEntry {
  /** Null once its holder has released it. */
  holder: string | null;
  /** The holder's own address. */
  peer?: ReplicaAddress;
}

interface Claim {
  service: string;
  holder: string;
  peer?: ReplicaAddress;
  /** Something else keeps rivals out, so a renewal only shows that NATS can still write. */
  isAlone?: boolean;
  signal: AbortSignal;
  onWait: () => void;
}

/** Of the replica that holds the service's lease, or last did. */
export const activeReplica = async (leases: Stream<LeaseEntry>, service: string) =>
  (await leases.last(`lease.${service}`))?.value.peer ?? null;

const RENEW_EVERY_MS = 1000;
const RENEW_ALONE_EVERY_MS = 15_000;
const VALID_FOR_MS = 4000;
/** Longer than a lease is valid, so that two holders never both believe in theirs. */
const TAKE_OVER_AFTER_MS = 5000;
const POLL_INTERVAL_MS = 250;

/** A number that grows each time that the service's lease, or with `*` any lease, is written. */
export const lastRenewal = async (leases: Stream<LeaseEntry>, service: string) =>
  (await leases.last(`lease.${service}`))?.seq;

/** Whether a replica holds the service's lease and can still write. It takes a moment to tell. */
export async function isBeingRenewed(leases: Stream<LeaseEntry>, service: string) {
  const before = await lastRenewal(leases, service);
  await pause(1.5 * RENEW_EVERY_MS);
  return (await lastRenewal(leases, service)) !== before;
}

/**
 * Makes one replica of a service the active one. Each side measures time on its own monotonic
 * clock, so the machines' clocks need not agree. Safety does not rest on it: appends are fenced.
 */
export class Lease {
  private readonly releasing = new AbortController();
  /** Why the last renewal failed, if it did. */
  lastError: string | null = null;
  /** Resolves when the lease is released, or another holder has it. */
  readonly ended: Promise<void>;

  private constructor(
    private readonly leases: Stream<LeaseEntry>,
    private readonly subject: string,
    private readonly entry: LeaseEntry,
    private seq: number,
    private renewedAt: number,
    private readonly isAlone: boolean,
  ) {
    this.ended = this.keepRenewing();
  }

  /** Waits for its turn. Null if the signal comes first. */
  static async acquire(
    leases: Stream<LeaseEntry>,
    { service, holder, peer, isAlone = false, signal, onWait }: Claim,
  ): Promise<Lease | null> {
    const subject = `lease.${service}`;
    const entry = { holder, peer };
    let watched = { seq: -1, since: 0 };
    while (!signal.aborted) {
      try {
        const current = await leases.last(subject);
        const [seq, now] = [current?.seq ?? 0, performance.now()];
        if (seq !== watched.seq) watched = { seq, since: now };
        if (isFreeFor(holder, current) || now - watched.since >= TAKE_OVER_AFTER_MS) {
          const taken = await leases.append(subject, entry, { lastSubjectSequence: seq });
          return new Lease(leases, subject, entry, taken, now, isAlone);
        }
      } catch (error) {
        if (!(error instanceof Conflict || error instanceof Unavailable)) throw error;
      }
      onWait();
      await pause(POLL_INTERVAL_MS, signal);
    }
    return null;
  }

  /** False after a pause or an outage that was long enough for a standby to take over. */
  get isHeld(): boolean {
    if (this.isAtEase) return this.renewedAt > -Infinity;
    return performance.now() - this.renewedAt < VALID_FOR_MS;
  }

  private get isAtEase(): boolean {
    return this.isAlone && this.lastError === null;
  }

  /** Lets a standby take over at once. */
  async release(): Promise<void> {
    this.releasing.abort();
    await this.ended;
    const fence = { lastSubjectSequence: this.seq };
    // If this fails, the lease is another's already, or lapses by itself.
    await this.leases.append(this.subject, { holder: null }, fence).catch(() => 0);
  }

  private async keepRenewing(): Promise<void> {
    const { signal } = this.releasing;
    do await pause(this.isAtEase ? RENEW_ALONE_EVERY_MS : RENEW_EVERY_MS, signal);
    while (!signal.aborted && (await this.renew()));
    this.renewedAt = -Infinity;
  }

  /** False if the lease is lost. An outage leaves the question open. */
  private async renew(): Promise<boolean> {
    const { leases, subject, entry } = this;
    const askedAt = performance.now();
    try {
      this.seq = await leases.append(subject, entry, { lastSubjectSequence: this.seq });
      [this.renewedAt, this.lastError] = [askedAt, null];
      return true;
    } catch (error) {
      this.lastError = messageOf(error);
      if (!(error instanceof Conflict)) return true;
      // A renewal of our own may have been stored after we stopped waiting for it.
      const current = await leases.last(subject).catch(() => undefined);
      if (current?.value.holder === entry.holder) this.seq = current.seq;
      return current === undefined || current?.value.holder === entry.holder;
    }
  }
}

const isFreeFor = (holder: string, current: Entry<LeaseEntry> | null): boolean =>
  !current || current.value.holder === null || current.value.holder === holder;
