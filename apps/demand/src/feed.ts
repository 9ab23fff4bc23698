import {
  Bus,
  FleetReplica,
  messageOf,
  querySubject,
  SUBJECTS,
  type Answer,
  type Question,
} from '@drover/bus';
import type { Config } from '@drover/config';
import { SECOND, serviceAlertKey, type Demand, type Fleet } from '@drover/fleet';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Controller, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { demandOfCalls } from './calls-demand';
import { CurioReader } from './curio/reader';
import { isFault } from './curio/snapshot';

const UNREADABLE = 'demand:unreadable';
/** One bad reading may be a restart of the database, or of the dispatcher. */
const FAULTS_BEFORE_ALERT = 2;

export function readerFor(config: Config): CurioReader | undefined {
  const { DROVER_CURIO_URL: url, DROVER_CURIO_SCHEMA: schema } = config;
  return url === undefined ? undefined : new CurioReader({ url, schema });
}

/** Publishes each reading of Curio. A failed one publishes nothing, so that the feed goes stale. */
@Controller()
export class Feed implements OnModuleInit, OnModuleDestroy {
  private readonly reader: CurioReader | undefined;
  private replica?: FleetReplica;
  private loop?: Loop;
  private warned: string[] = [];
  private faults = 0;

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {
    this.reader = readerFor(runtime.config);
  }

  async onModuleInit(): Promise<void> {
    const replica = (this.replica = await FleetReplica.open(this.bus));
    // These decide whether anything may be rented, so a change is not kept waiting.
    const setUp = () => `${replica.fleet.attached} ${replica.fleet.settings.worker_mode}`;
    let readUnder = '';
    const everyMs = () =>
      setUp() === readUnder ? replica.fleet.settings.demand_interval_s * SECOND : 0;
    this.loop = repeat(
      { what: 'Updating demand', log: this.runtime.log, everyMs, changes: replica.changes },
      async (signal) => {
        readUnder = setUp();
        const demand = await this.read(replica.fleet, signal).catch((error: unknown) => {
          const unknown = 'Demand is unknown, so once the feed is stale the fleet is not resized.';
          if (!signal.aborted) this.report(replica.fleet, `${unknown} ${messageOf(error)}`);
          throw error;
        });
        const gaps = demand?.warnings?.filter(isFault).join(' ');
        this.report(replica.fleet, gaps ? `Some figures of demand are unknown. ${gaps}` : null);
        if (!demand) return;
        this.logNew(demand.warnings ?? []);
        await this.bus.demand.append(SUBJECTS.demand(demand.source), demand);
      },
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
    await this.replica?.close();
  }

  @MessagePattern(querySubject('demand.retry_cause'))
  async retryCause(
    @Payload() { request_id }: Question<'demand.retry_cause'>,
  ): Promise<Answer<'demand.retry_cause'>> {
    return { cause: (await this.reader?.retryCause(request_id)) ?? null };
  }

  @MessagePattern(querySubject('demand.earnings'))
  async earnings(
    @Payload() { from, to }: Question<'demand.earnings'>,
  ): Promise<Answer<'demand.earnings'>> {
    if (!this.reader)
      return {
        unknown: "Only Curio's database records earnings, and DROVER_CURIO_URL is not set.",
      };
    return this.reader
      .earnings(from, to)
      .catch((error: unknown) => ({ unknown: messageOf(error) }));
  }

  /** Null while demand comes only from POST /api/demand. */
  private async read(fleet: Fleet, signal: AbortSignal): Promise<Demand | null> {
    const { attached, settings } = fleet;
    const mode = settings.worker_mode;
    if (!this.reader && (!attached || mode === 'custom')) return null;
    const figures = attached
      ? await this.bus.queries.ask('dispatcher.figures', {}, { timeoutMs: 4 * SECOND })
      : null;
    if (this.reader) return this.reader.read({ mode, figures }, signal, fleet);
    return figures && demandOfCalls(figures, Date.now());
  }

  private report(fleet: Fleet, fault: string | null): void {
    const { commands } = this.bus;
    const open = fleet.alerts.get(serviceAlertKey(UNREADABLE));
    const message = fault?.slice(0, 2000).trim();
    this.faults = message ? this.faults + 1 : 0;
    if (!message) {
      if (open) commands.sendInBackground('service.clear_alert', { key: UNREADABLE });
    } else if (this.faults >= FAULTS_BEFORE_ALERT && message !== open?.message) {
      commands.sendInBackground('service.alert', { key: UNREADABLE, severity: 'warning', message });
    }
  }

  private logNew(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.warned.includes(warning)) this.runtime.log.warn(warning);
    }
    this.warned = warnings;
  }
}
