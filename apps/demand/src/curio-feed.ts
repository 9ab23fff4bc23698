import { Bus, FleetReplica, SUBJECTS } from '@drover/bus';
import type { Config } from '@drover/config';
import { SECOND } from '@drover/fleet';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { CurioReader } from './curio/reader';

export function readerFor(config: Config): CurioReader | undefined {
  const { DROVER_CURIO_URL: url, DROVER_CURIO_SCHEMA: schema } = config;
  return url === undefined ? undefined : new CurioReader({ url, schema });
}

/** Publishes each reading of Curio. A failed one publishes nothing, so that the feed goes stale. */
@Injectable()
export class CurioFeed implements OnModuleInit, OnModuleDestroy {
  private replica?: FleetReplica;
  private loop?: Loop;
  private warned: string[] = [];

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  async onModuleInit(): Promise<void> {
    const { config, log } = this.runtime;
    const reader = readerFor(config);
    if (!reader) {
      log.debug('DROVER_CURIO_URL is not set, so demand comes only from POST /api/demand.');
      return;
    }
    const replica = (this.replica = await FleetReplica.open(this.bus));
    const everyMs = () => replica.fleet.settings.demand_interval_s * SECOND;
    this.loop = repeat({ what: 'Updating demand', log, everyMs }, async (signal) => {
      const demand = await reader.read(signal);
      this.logNew(demand.warnings ?? []);
      await this.bus.demand.append(SUBJECTS.demand('curio'), demand);
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
    await this.replica?.close();
  }

  private logNew(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.warned.includes(warning)) this.runtime.log.warn(warning);
    }
    this.warned = warnings;
  }
}
