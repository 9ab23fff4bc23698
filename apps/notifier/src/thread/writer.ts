import {
  Bus,
  LOW_LATENCY,
  SUBJECTS,
  Unavailable,
  unreadable,
  type Checkpoint,
  type EventConsumer,
  type LogEvent,
} from '@drover/bus';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Controller, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { Mutex } from 'async-mutex';
import { Subject } from 'rxjs';
import { CheckpointStore, placeBefore, START, type Place } from '../checkpoint';
import { threadTextOf, type ThreadText } from './entries';

interface Progress extends Place {
  /** The id of the event in our last entry. A different one there is newer than this checkpoint. */
  told: string | null;
}

const SUBJECT = SUBJECTS.thread('notifier');
const SAVE_EVERY_MS = 250;

/**
 * Writes each event's text into the thread once. An entry names its event, so the last entry
 * marks a place that cannot part from the output. The saved checkpoint trails it, and outlives it.
 */
@Injectable()
export class ThreadWriter implements EventConsumer, OnModuleInit, OnModuleDestroy {
  readonly pace = LOW_LATENCY;
  private readonly checkpoint: CheckpointStore<Progress>;
  private readonly checkpointLock = new Mutex();
  private progress: Progress = { ...START, told: null };
  private saved = this.progress;
  /** Where our last entry is in the thread. Another replica that has written since makes us fail. */
  private fence = 0;
  private readonly commits = new Subject<void>();
  private saving: Loop | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {
    this.checkpoint = new CheckpointStore(bus, 'thread');
  }

  async write(event: LogEvent): Promise<void> {
    const { seq, id, time, type, subject, data } = event;
    const text = await this.textFor(event);
    if (text) {
      if (!this.runtime.isActive()) throw new Unavailable('Another notifier may have taken over.');
      const entry = { time, ...text, event: { seq, id, type, subject, actor: data.actor } };
      this.fence = await this.bus.thread.append(SUBJECT, entry, {
        lastSubjectSequence: this.fence,
      });
    }
    this.progress = { seq, id, time, told: text ? id : this.progress.told };
  }

  async resume(): Promise<Checkpoint> {
    // If our entries have just expired, nothing else knows how far we had come.
    await this.save().catch(() => undefined);
    return this.checkpointLock.runExclusive(async () => {
      this.saved = (await this.checkpoint.load()) ?? { ...START, told: null };
      this.progress = this.saved;
      const last = await this.bus.thread.last(SUBJECT);
      this.fence = last?.seq ?? 0;
      if (last?.value.event && last.value.event.id !== this.saved.told) {
        const { seq, id } = last.value.event;
        this.progress = { seq, id, time: last.value.time, told: id };
      }
      return this.progress;
    });
  }

  /** Every entry has been stored by now. Saving the checkpoint too would double the disk's work. */
  commit({ seq, id }: Checkpoint): Promise<void> {
    if (seq !== this.progress.seq) this.progress = { ...this.progress, seq, id };
    this.commits.next();
    return Promise.resolve();
  }

  async rewind(): Promise<void> {
    this.progress = { ...this.progress, ...(await placeBefore(this.bus, this.progress)) };
    await this.save();
  }

  onModuleInit(): void {
    const { log } = this.runtime;
    const everyMs = () => (this.progress === this.saved ? Infinity : SAVE_EVERY_MS);
    this.saving = repeat(
      { what: "Saving the thread's checkpoint", log, everyMs, changes: this.commits },
      () => this.save(),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.saving?.stop();
    // The last entry is enough for the next start.
    await this.save().catch(() => undefined);
  }

  private save(): Promise<void> {
    return this.checkpointLock.runExclusive(async () => {
      const { progress } = this;
      if (progress === this.saved) return;
      await this.checkpoint.save(progress);
      this.saved = progress;
    });
  }

  /** Trying a malformed event again would not help, and would hold up every alert behind it. */
  private async textFor(event: LogEvent): Promise<ThreadText | null> {
    try {
      return threadTextOf(event);
    } catch (error) {
      await this.bus.commands.send('service.freeze', unreadable(event.seq, error));
      return null;
    }
  }
}

@Controller()
export class EventsController {
  constructor(private readonly writer: ThreadWriter) {}

  @EventPattern('drover.*')
  write(event: LogEvent): Promise<void> {
    return this.writer.write(event);
  }
}
