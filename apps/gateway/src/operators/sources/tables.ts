import { Bus, FleetReplica, messageOf, Unavailable } from '@drover/bus';
import { databaseUrl } from '@drover/config';
import { SECOND, serviceAlertKey } from '@drover/fleet';
import { isDamage, ReadModel, Unreadable, UNREADABLE_ALERT } from '@drover/read-model';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Subject } from 'rxjs';

type Query<T> = (model: ReadModel, seq: number) => Promise<T>;

/** Longer than a restart or a failover of the projector. Damage does not wait for it. */
const ALERT_AFTER_MS = 30 * SECOND;

@Injectable()
export class Tables implements OnModuleInit, OnApplicationShutdown {
  /** However far behind it may be. */
  readonly unsynced: ReadModel;
  /** A read that has failed. It is tried until it works, since others may work all along. */
  private suspect: { query: Query<unknown>; since: number } | null = null;
  private readonly failures = new Subject<void>();
  private watching: Loop | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
    private readonly runtime: Runtime,
  ) {
    this.unsynced = new ReadModel(databaseUrl(runtime.config));
  }

  /** Reads once the tables hold every command that any gateway has acknowledged. */
  async read<T>(query: Query<T>): Promise<T> {
    const head = await this.bus.log.head();
    try {
      const { seq } = await this.unsynced.waitFor(head).catch((error: unknown) => {
        throw new Unreadable(messageOf(error));
      });
      return await query(this.unsynced, seq);
    } catch (error) {
      const failure = error instanceof SyntaxError ? Unreadable.because(error) : error;
      if (failure instanceof Unreadable) this.suspect ??= { query, since: performance.now() };
      this.failures.next();
      throw failure;
    }
  }

  onModuleInit(): void {
    // The gateway before this one may have left the alert open.
    if (this.alert) this.suspect = { query: (model) => model.overview(), since: performance.now() };
    const { log } = this.runtime;
    const everyMs = () => (this.suspect ? SECOND : Infinity);
    this.watching = repeat(
      { what: 'Watching the read model', log, everyMs, changes: this.failures },
      () => this.retrySuspect(),
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.watching?.stop();
    await this.unsynced.close();
  }

  private get alert() {
    return this.replica.fleet.alerts.get(serviceAlertKey(UNREADABLE_ALERT));
  }

  private async retrySuspect(): Promise<void> {
    const { suspect } = this;
    if (!suspect) return;
    const { commands } = this.bus;
    const key = UNREADABLE_ALERT;
    try {
      await this.read(suspect.query);
    } catch (error) {
      if (error instanceof Unreadable) {
        const isDue = isDamage(error) || performance.now() - suspect.since >= ALERT_AFTER_MS;
        if (!isDue || this.alert) return;
        const message = `Operators' reads fail. ${error.message}`.slice(0, 2000);
        await commands.send('service.alert', { key, severity: 'warning', message });
        return;
      }
      if (error instanceof Unavailable) return;
    }
    await commands.send('service.clear_alert', { key });
    this.suspect = null;
  }
}
