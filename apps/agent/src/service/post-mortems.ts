import { Bus, FleetReplica, messageOf, pause, type StoredEvent } from '@drover/bus';
import { DAY, SECOND } from '@drover/fleet';
import { hasStopped, inBackground, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { isUnexplained } from '../diagnosis/diagnoser';
import { Agent } from '../loop/agent';

const TRIES = 5;
const RETRY_PAUSE = 3 * SECOND;

/** Has every unexplained death diagnosed, also those from while the agent was away. */
@Injectable()
export class PostMortems implements OnModuleInit, OnModuleDestroy {
  private loop?: Loop;

  constructor(
    private readonly agent: Agent,
    private readonly replica: FleetReplica,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  async onModuleInit(): Promise<void> {
    const after = await this.bus.log.seqBefore(Date.now() - DAY);
    this.loop = inBackground(async (signal) => {
      const range = { after, filter: 'fleet.instance.*.killed', signal };
      for await (const entries of this.bus.log.stream.follow(range)) {
        for (const { value } of entries) await this.onKilled(value, signal);
      }
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
  }

  private async onKilled(event: StoredEvent, signal: AbortSignal): Promise<void> {
    if (event.type !== 'drover.instance.killed' || !isUnexplained(event.data)) return;
    const uuid = event.subject;
    for (let tries = 1; !hasStopped(signal) && !this.hasFinding(uuid); tries++) {
      try {
        await this.agent.diagnoser.postMortem(uuid, signal);
        return;
      } catch (error) {
        if (tries === TRIES) {
          this.runtime.log.warn(`${uuid} could not be diagnosed: ${messageOf(error)}`);
          return;
        }
        await pause(RETRY_PAUSE, signal);
      }
    }
  }

  private hasFinding(uuid: string): boolean {
    const { instances, ended } = this.replica.fleet;
    const cause = instances.get(uuid)?.finding?.cause ?? ended.get(uuid)?.finding;
    return Boolean(cause) && cause !== 'healthy';
  }
}
