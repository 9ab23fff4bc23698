import { Bus, SUBJECTS } from '@drover/bus';
import { Schedule, DAY } from '@drover/fleet';
import { inBackground, repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { filter, firstValueFrom, fromEvent, merge, timer, type Subscription } from 'rxjs';
import { Decider } from './decider';
import { LogWriter } from './log-writer';
import { checkSpace } from './free-space';

/** Changes that come close together are looked at together. */
const BETWEEN_CHECKS_MS = 500;
const SNAPSHOT_CHECK_EVERY_MS = 5000;
const LOG_CHECK_EVERY_MS = 2000;
const SPACE_CHECK_EVERY_MS = 30_000;

/** The timed work: sweeps when due, checks the log and free space, follows demand, saves snapshots. */
@Injectable()
export class Scheduler implements OnModuleInit, OnModuleDestroy {
  private readonly schedule = new Schedule();
  private loops: Loop[] = [];
  private breaks: Subscription | undefined;

  constructor(
    private readonly writer: LogWriter,
    private readonly decider: Decider,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  async onModuleInit(): Promise<void> {
    const { log } = this.runtime;
    await this.writer.open();
    // With no snapshot to start from, the fold reads all that the first audit would.
    let isRead = this.writer.seq === 0;
    await this.writer.catchUp();
    const latest = await this.bus.demand.last(SUBJECTS.demand('*'));
    if (latest) this.decider.observeDemand(latest.value);
    await this.decider.execute('controller.sweep', {});
    // Services that start next need not fold a long log all over again.
    await this.writer.snapshotIfDue();

    this.breaks = this.bus.breaks.subscribe(() => this.writer.markStale());
    this.loops = [
      repeat({ what: 'Watching deadlines', log, everyMs: () => BETWEEN_CHECKS_MS }, (signal) =>
        this.sweepWhenDue(signal),
      ),
      repeat({ what: 'Saving snapshots', log, everyMs: () => SNAPSHOT_CHECK_EVERY_MS }, () =>
        this.writer.snapshotIfDue(),
      ),
      repeat({ what: 'Checking the log', log, everyMs: () => LOG_CHECK_EVERY_MS }, () =>
        this.decider.proveRecording(),
      ),
      // NATS finds a block that has rotted only when the block is read.
      repeat({ what: 'Reading the whole log', log, everyMs: () => DAY }, async (signal) => {
        if (!isRead) await this.writer.audit(signal);
        isRead = false;
      }),
      repeat({ what: 'Checking free space', log, everyMs: () => SPACE_CHECK_EVERY_MS }, () =>
        checkSpace(this.runtime, this.decider),
      ),
      inBackground(async (signal) => {
        for await (const entries of this.bus.demand.follow({ after: latest?.seq, signal })) {
          for (const { value } of entries) this.decider.observeDemand(value);
        }
      }),
    ];
  }

  async onModuleDestroy(): Promise<void> {
    this.breaks?.unsubscribe();
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await this.decider.idle();
    if (this.runtime.isActive()) await this.writer.snapshot();
  }

  private async sweepWhenDue(signal: AbortSignal): Promise<void> {
    const { schedule, decider, writer } = this;
    const dueAt = () => schedule.dueAt(writer.fleet, decider.observed);
    const planned = dueAt();
    const sooner = decider.changes.pipe(filter(() => dueAt() < planned));
    const due = timer(Math.max(0, planned - decider.context.now));
    await firstValueFrom(merge(due, sooner, fromEvent(signal, 'abort')));
    if (signal.aborted || !schedule.callsForSweep(writer.fleet, decider.context)) return;
    await decider.execute('controller.sweep', {});
  }
}
