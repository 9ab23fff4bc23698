import { Bus, FleetReplica, type Outcome, type StoredEvent } from '@drover/bus';
import { DAY, HOUR, instancesWhere, type Fleet, type Instant } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { tooMany } from '../http/errors';

/** What many workers can use, and hosts can read. The own token never leaves the operator's hands. */
export type SharedToken = 'join' | 'none';

export const isShared = (auth: unknown): auth is SharedToken => auth === 'join' || auth === 'none';

/** Whether the marketplace has ever shown a rental for it. Such a worker is not made up. */
export const isConfirmed = ({ instances, ended }: Fleet, uuid: string): boolean =>
  (instances.get(uuid)?.rental?.vast_id ?? ended.get(uuid)?.vast_id ?? null) !== null;

const RETRY_AFTER_S = 60;

/**
 * Anybody with a shared token can make up a worker, and its events are kept for ever. So each such
 * token may have only so many that are live or a day old, and that no rental confirms. They are
 * counted from the log, which a restart does not forget, and which every gateway reads.
 */
@Injectable()
export class RegistrationLimit {
  private readonly recent = new Map<string, { token: SharedToken; at: Instant }>();
  private readonly underWay = { join: 0, none: 0 };
  private readonly alertedAt = { join: -Infinity, none: -Infinity };
  private loading: Promise<void> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
    private readonly runtime: Runtime,
  ) {
    replica.changes.subscribe((events) => {
      for (const event of events) this.note(event);
    });
  }

  /** Only the controller knows whether a worker is new, so it is told whether there is room. */
  async register<Reply extends { uuid: string }>(
    token: SharedToken,
    send: (isFull: boolean) => Promise<Outcome<Reply>>,
  ): Promise<Outcome<Reply>> {
    await (this.loading ??= this.loadRecent().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    }));
    const isFull = this.isFull(token);
    if (!isFull) this.underWay[token]++;
    try {
      const outcome = await send(isFull);
      if (!outcome.ok && outcome.refusal.code === 'too_many') {
        this.alert(token);
        throw tooMany(outcome.refusal.message, RETRY_AFTER_S);
      }
      // The replica will hear of it a moment later.
      const uuid = outcome.ok && outcome.seq > this.replica.seq ? outcome.reply.uuid : null;
      if (uuid && !this.replica.fleet.instances.has(uuid)) {
        this.recent.set(uuid, { token, at: Date.now() });
      }
      return outcome;
    } finally {
      if (!isFull) this.underWay[token]--;
    }
  }

  private isFull(token: SharedToken): boolean {
    const { fleet } = this.replica;
    const room = this.runtime.config.DROVER_MAX_UNCONFIRMED - this.underWay[token];
    if (this.recent.size + fleet.instances.size < room) return false;

    const lasting = instancesWhere(fleet, (one) => one.origin === 'joined' && one.auth === token);
    const uuids = new Set(lasting.map(({ uuid }) => uuid));
    for (const [uuid, worker] of this.recent) {
      if (worker.at < Date.now() - DAY) this.recent.delete(uuid);
      else if (worker.token === token) uuids.add(uuid);
    }
    return [...uuids].filter((uuid) => !isConfirmed(fleet, uuid)).length >= room;
  }

  private async loadRecent(): Promise<void> {
    const after = await this.bus.log.seqBefore(Date.now() - DAY);
    const filter = 'fleet.instance.*.registered';
    for await (const entries of this.bus.log.stream.scan({ after, filter })) {
      for (const { value } of entries) this.note(value);
    }
  }

  private note({ type, subject, time, data }: StoredEvent): void {
    if (type !== 'drover.instance.registered' || data.from !== null) return;
    if (isShared(data.auth)) this.recent.set(subject, { token: data.auth, at: Date.parse(time) });
  }

  private alert(token: SharedToken): void {
    if (performance.now() - this.alertedAt[token] < HOUR) return;
    this.alertedAt[token] = performance.now();
    this.bus.commands.sendInBackground('service.alert', {
      key: `unconfirmed_workers:${token}`,
      severity: 'warning',
      standing: false,
      message:
        `New workers with ${token === 'join' ? 'the join token' : 'no token'} are being refused: ` +
        `${this.runtime.config.DROVER_MAX_UNCONFIRMED} are live or came in the last day, with no rental that vast.ai confirms. ` +
        'If they are yours, raise DROVER_MAX_UNCONFIRMED. If not, ' +
        (token === 'join' ? 'change DROVER_JOIN_TOKEN.' : "close the legacy workers' port."),
    });
  }
}
