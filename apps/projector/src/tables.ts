import { BEGINNING, Bus, type Checkpoint, type EventConsumer, type LogEvent } from '@drover/bus';
import { ReadModelWriter } from '@drover/read-model';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';

const CHECK_EVERY_MS = 1000;

/** Gathers a batch of events, and writes it together with its checkpoint. */
@Injectable()
export class Tables implements EventConsumer, OnModuleInit, OnModuleDestroy {
  private checkpoint = BEGINNING;
  private events: LogEvent[] = [];
  private displacing: AbortController | undefined;
  private checking: Loop | undefined;

  constructor(
    private readonly writer: ReadModelWriter,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  get displaced(): AbortSignal | undefined {
    return this.displacing?.signal;
  }

  add(event: LogEvent): void {
    this.events.push(event);
  }

  async resume(): Promise<Checkpoint> {
    this.events = [];
    this.checkpoint = await this.writer.resume();
    this.displacing = new AbortController();
    return this.checkpoint;
  }

  async commit(to: Checkpoint): Promise<void> {
    const batch = { from: this.checkpoint, to, events: this.events.splice(0) };
    await this.writer.write(batch, (damage) => this.bus.commands.send('service.freeze', damage));
    this.checkpoint = to;
  }

  rewind(): Promise<void> {
    return this.writer.rewind();
  }

  onModuleInit(): void {
    const { log } = this.runtime;
    this.checking = repeat(
      { what: 'Checking the read model', log, everyMs: () => CHECK_EVERY_MS },
      () => this.check(),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.checking?.stop();
    await this.writer.close();
  }

  /** A database can come back empty or older, and a quiet fleet sends no event to show it. */
  private async check(): Promise<void> {
    const { checkpoint, displacing } = this;
    let isInPlace = false;
    try {
      isInPlace = await this.writer.isAt(checkpoint);
    } finally {
      if (!isInPlace && checkpoint === this.checkpoint) displacing?.abort();
    }
  }
}
