import type { Stream } from '@drover/bus';
import { LIMITS } from '../limits';
import type { SharedToken } from './shared-tokens';

/** Whose the entries on a subject are. Null unless it is a worker's that has a shared token. */
export type OwnerOf = (subject: string) => Promise<Owner | null>;

export interface Owner {
  token: SharedToken;
  isConfirmed: boolean;
}

interface Account {
  /** Stored since the stream was last looked at. */
  unchecked: number;
  /** How much that may be. Nothing until the first look, so that a restart gains nothing. */
  allowed: number;
  trimming?: Promise<void> | undefined;
}

/** What JetStream stores beside a message's subject and value. */
const OVERHEAD_BYTES = 30;
/** Small enough that reading one holds up nothing else. */
const BATCH = 100;

const sizeOf = (subject: string, value: unknown): number =>
  OVERHEAD_BYTES + subject.length + Buffer.byteLength(JSON.stringify(value));

/**
 * A full stream drops its oldest entries, whoever's they are. JetStream limits each worker's
 * subject, but a shared token has many. So it gets a share of the stream, and past that loses its
 * own entries: those of unconfirmed workers first, and then the oldest.
 */
export class Shares<T> {
  private readonly accounts: Record<SharedToken, Account> = {
    join: { unchecked: 0, allowed: 0 },
    none: { unchecked: 0, allowed: 0 },
  };

  constructor(
    private readonly stream: Stream<T>,
    private readonly ownerOf: OwnerOf,
  ) {}

  /** Resolves once those values may be appended. */
  async makeRoom(token: SharedToken, subject: string, values: T[]): Promise<void> {
    const account = this.accounts[token];
    while (account.unchecked >= account.allowed) await this.trimOnce(token);
    for (const value of values) account.unchecked += sizeOf(subject, value);
    // Early, so that only a flood ever waits. A failure is met again above.
    if (account.unchecked > account.allowed / 2) this.trimOnce(token).catch(() => undefined);
  }

  private trimOnce(token: SharedToken): Promise<void> {
    const account = this.accounts[token];
    return (account.trimming ??= this.trim(token).finally(() => (account.trimming = undefined)));
  }

  private async trim(token: SharedToken): Promise<void> {
    const account = this.accounts[token];
    const { unchecked } = account;
    const { bytes, max_bytes } = await this.stream.size();
    const whole = max_bytes > 0 ? max_bytes : Infinity;
    const kept = whole * LIMITS.share.kept;
    if (bytes > kept) {
      for (const [subject, seq] of await this.excess(token, kept)) {
        await this.stream.purge(subject, seq);
      }
    }
    account.unchecked -= unchecked;
    account.allowed = whole * LIMITS.share.unchecked;
  }

  /** The last entry that must go from each subject. */
  private async excess(token: SharedToken, kept: number): Promise<Map<string, number>> {
    const owners = new Map<string, (Owner & { subject: string }) | null>();
    const held = [];
    let over = -kept;
    // Without an end, the reading could chase other workers' entries for ever.
    const head = await this.stream.head();
    for await (const entries of this.stream.scan({ batch: BATCH })) {
      for (const { seq, subject, value } of entries) {
        if (!owners.has(subject)) {
          const found = await this.ownerOf(subject);
          owners.set(subject, found && { ...found, subject });
        }
        const owner = owners.get(subject);
        if (owner?.token !== token) continue;
        const bytes = sizeOf(subject, value);
        held.push({ owner, seq, bytes });
        over += bytes;
      }
      if ((entries.at(-1)?.seq ?? 0) >= head) break;
    }

    const last = new Map<string, number>();
    held.sort((a, b) => Number(a.owner.isConfirmed) - Number(b.owner.isConfirmed));
    for (const { owner, seq, bytes } of held) {
      if (over <= 0) break;
      last.set(owner.subject, seq);
      over -= bytes;
    }
    return last;
  }
}
