import { BEGINNING, Bus, type Checkpoint, type EventConsumer, type LogEvent } from '@drover/bus';
import { DAY, serviceAlertKey } from '@drover/fleet';
import { isDamage, ReadModelWriter, UNREADABLE_ALERT } from '@drover/read-model';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Controller, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { BehaviorSubject, skip } from 'rxjs';
import { repair } from './repair';

const CHECK_EVERY_MS = 5000;
const SUSPECT_FOR_MS = 1000;

/** Gathers a batch of events, and writes it together with its checkpoint. */
@Injectable()
export class Projection implements EventConsumer, OnModuleInit, OnModuleDestroy {
  private checkpoint = BEGINNING;
  private events: LogEvent[] = [];
  private invalidation: AbortController | undefined;
  private loops: Loop[] = [];
  /** Whether there is a reason to look for damage before the daily look. */
  private readonly isSuspect = new BehaviorSubject(false);

  constructor(
    private readonly writer: ReadModelWriter,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  get invalidated(): AbortSignal | undefined {
    return this.invalidation?.signal;
  }

  add(event: LogEvent): void {
    this.events.push(event);
  }

  suspect(): void {
    this.isSuspect.next(true);
  }

  async resume(): Promise<Checkpoint> {
    this.events = [];
    this.checkpoint = await this.noticingDamage(this.writer.resume());
    this.invalidation = new AbortController();
    return this.checkpoint;
  }

  async commit(to: Checkpoint): Promise<void> {
    const batch = { from: this.checkpoint, to, events: this.events.splice(0) };
    await this.noticingDamage(
      this.writer.write(batch, (damage) => this.bus.commands.send('service.freeze', damage)),
    );
    this.checkpoint = to;
  }

  rewind(): Promise<void> {
    return this.noticingDamage(this.writer.rewind());
  }

  onModuleInit(): void {
    const { log } = this.runtime;
    const pauseMs = () => (this.isSuspect.value ? SUSPECT_FOR_MS : DAY);
    this.loops = [
      repeat({ what: 'Checking the read model', log, everyMs: () => CHECK_EVERY_MS }, () =>
        this.check(),
      ),
      repeat(
        {
          what: 'Looking for damage in the read model',
          log,
          everyMs: pauseMs,
          changes: this.isSuspect.pipe(skip(1)),
        },
        async () => {
          this.isSuspect.next(false);
          await repair(this.runtime);
        },
      ),
    ];
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await this.writer.close();
  }

  private noticingDamage<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      if (isDamage(error)) this.suspect();
      throw error;
    });
  }

  /** A database can come back empty or older, and a quiet fleet sends no event to show it. */
  private async check(): Promise<void> {
    const { checkpoint, invalidation } = this;
    let isInPlace = false;
    try {
      isInPlace = await this.writer.isAt(checkpoint);
    } finally {
      if (!isInPlace && checkpoint === this.checkpoint) invalidation?.abort();
    }
  }
}

@Controller()
export class EventsController {
  constructor(private readonly projection: Projection) {}

  @EventPattern('drover.*')
  project(event: LogEvent): void {
    this.projection.add(event);
  }

  @EventPattern('drover.alert.raised')
  onAlert({ data }: Partial<LogEvent<'drover.alert.raised'>>): void {
    if (data?.key === serviceAlertKey(UNREADABLE_ALERT)) this.projection.suspect();
  }
}
