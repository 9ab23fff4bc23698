import { Bus, SUBJECTS } from '@drover/bus';
import { DAY } from '@drover/fleet';
import { inBackground, repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Decider } from './decider';
import { Ledger } from './ledger';
import { checkSpace } from './space';

/** A sweep looks at every instance, so a large fleet gets fewer. Deadlines are minutes long. */
const SWEEP_EVERY_MS = { least: 500, perInstance: 2, most: 5000 };
const SNAPSHOT_CHECK_EVERY_MS = 5000;
const LOG_CHECK_EVERY_MS = 2000;
const SPACE_CHECK_EVERY_MS = 30_000;

/** Does what nobody asks for: watches deadlines, the log and demand, and saves snapshots. */
@Injectable()
export class Watchman implements OnModuleInit, OnModuleDestroy {
  private loops: Loop[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly decider: Decider,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  async onModuleInit(): Promise<void> {
    const { log } = this.runtime;
    await this.ledger.open();
    await this.ledger.catchUp();
    const latest = await this.bus.demand.last(SUBJECTS.demand('*'));
    if (latest) this.decider.senseDemand(latest.value);
    const sweep = () => this.decider.execute('controller.sweep', {});
    await sweep();
    // Services that start next need not fold a long log all over again.
    await this.ledger.snapshotIfDue();

    this.loops = [
      repeat({ what: 'Watching deadlines', log, everyMs: () => this.sweepEveryMs() }, sweep),
      repeat({ what: 'Saving snapshots', log, everyMs: () => SNAPSHOT_CHECK_EVERY_MS }, () =>
        this.ledger.snapshotIfDue(),
      ),
      repeat({ what: 'Checking the log', log, everyMs: () => LOG_CHECK_EVERY_MS }, () =>
        this.decider.proveRecording(),
      ),
      // NATS finds a block that has rotted only when the block is read.
      repeat({ what: 'Reading the whole log', log, everyMs: () => DAY }, (signal) =>
        this.ledger.audit(signal),
      ),
      repeat({ what: 'Checking free space', log, everyMs: () => SPACE_CHECK_EVERY_MS }, () =>
        checkSpace(this.runtime, this.decider),
      ),
      inBackground(async (signal) => {
        for await (const entries of this.bus.demand.follow({ after: latest?.seq, signal })) {
          for (const { value } of entries) this.decider.senseDemand(value);
        }
      }),
    ];
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await this.decider.idle();
    if (this.runtime.isActive()) await this.ledger.snapshot();
  }

  private sweepEveryMs(): number {
    const { least, perInstance, most } = SWEEP_EVERY_MS;
    return Math.min(Math.max(least, perInstance * this.ledger.fleet.instances.size), most);
  }
}
