import {
  Bus,
  FleetReplica,
  SUBJECTS,
  type LogLine,
  type Stream,
  type TelemetryEntry,
} from '@drover/bus';
import type { Auth, Caller } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { LIMITS } from '../limits';
import { isConfirmed, isShared, type SharedToken } from './shared-tokens';

/** Whose the entries on a subject are. Null unless it is a worker's that has a shared token. */
type OwnerOf = (subject: string) => Promise<Owner | null>;

interface Owner {
  token: SharedToken;
  isConfirmed: boolean;
}

interface Usage {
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
 * subject, but a shared token has many. So it gets a quota of the stream, and past that loses its
 * own entries: those of unconfirmed workers first, and then the oldest.
 */
class TokenQuotas<T> {
  private readonly usages: Record<SharedToken, Usage> = {
    join: { unchecked: 0, allowed: 0 },
    none: { unchecked: 0, allowed: 0 },
  };

  constructor(
    private readonly stream: Stream<T>,
    private readonly ownerOf: OwnerOf,
  ) {}

  /** Resolves once those values may be appended. */
  async makeRoom(token: SharedToken, subject: string, values: T[]): Promise<void> {
    const usage = this.usages[token];
    while (usage.unchecked >= usage.allowed) await this.trimOnce(token);
    for (const value of values) usage.unchecked += sizeOf(subject, value);
    // Early, so that only a flood ever waits. A failure is met again above.
    if (usage.unchecked > usage.allowed / 2) this.trimOnce(token).catch(() => undefined);
  }

  private trimOnce(token: SharedToken): Promise<void> {
    const usage = this.usages[token];
    return (usage.trimming ??= this.trim(token).finally(() => (usage.trimming = undefined)));
  }

  private async trim(token: SharedToken): Promise<void> {
    const usage = this.usages[token];
    const { unchecked } = usage;
    const { bytes, max_bytes } = await this.stream.size();
    const whole = max_bytes > 0 ? max_bytes : Infinity;
    const kept = whole * LIMITS.share.kept;
    if (bytes > kept) {
      for (const [subject, seq] of await this.excess(token, kept)) {
        await this.stream.purge(subject, seq);
      }
    }
    usage.unchecked -= unchecked;
    usage.allowed = whole * LIMITS.share.unchecked;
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

type Write<T> = (caller: Caller, uuid: string, values: T[]) => Promise<void>;

/** Appends workers' logs and heartbeats, each within the quota of the worker's token. */
@Injectable()
export class Storage {
  readonly logs: Write<LogLine[]>;
  readonly heartbeats: Write<TelemetryEntry>;

  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {
    this.logs = this.writer(bus.logs, SUBJECTS.instanceLogs);
    this.heartbeats = this.writer(bus.telemetry, SUBJECTS.telemetry);
  }

  private writer<T>(stream: Stream<T>, subjectOf: (uuid: string) => string): Write<T> {
    const prefix = subjectOf('');
    const ownerOf: OwnerOf = async (subject) => {
      const uuid = subject.slice(prefix.length);
      const token = subject.startsWith(prefix) && (await this.authOf(uuid));
      return isShared(token) ? { token, isConfirmed: isConfirmed(this.replica.fleet, uuid) } : null;
    };
    const quotas = new TokenQuotas(stream, ownerOf);

    return async (caller, uuid, values) => {
      const subject = subjectOf(uuid);
      if (isShared(caller.auth)) {
        const token = await this.authOf(uuid);
        // Any shared token may name an own machine that has ended, and that is in no quota.
        if (!isShared(token)) return;
        await quotas.makeRoom(token, subject, values);
      }
      // One connection delivers them in the order in which they are sent.
      await Promise.all(values.map((value) => stream.append(subject, value)));
    };
  }

  /** What the worker registered with. Of one that has ended, only the log remembers that. */
  private async authOf(uuid: string): Promise<Auth> {
    const { instances, ended } = this.replica.fleet;
    const auth = instances.get(uuid)?.auth;
    if (auth) return auth;
    const event = (await this.bus.log.stream.last(`fleet.instance.${uuid}.registered`))?.value;
    if (event?.type === 'drover.instance.registered') return event.data.auth;
    const isImported = !instances.has(uuid) && !ended.get(uuid)?.our_launch;
    return isImported ? 'none' : 'instance';
  }
}
