import { BEGINNING, Bus, type Checkpoint, type EventConsumer, type LogEvent } from '@drover/bus';
import { ReadModelWriter } from '@drover/read-model';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';

/** Gathers a batch of events, and writes it together with its checkpoint. */
@Injectable()
export class Tables implements EventConsumer, OnModuleDestroy {
  private checkpoint = BEGINNING;
  private events: LogEvent[] = [];

  constructor(
    private readonly writer: ReadModelWriter,
    private readonly bus: Bus,
  ) {}

  add(event: LogEvent): void {
    this.events.push(event);
  }

  async resume(): Promise<Checkpoint> {
    this.events = [];
    return (this.checkpoint = await this.writer.resume());
  }

  async commit(to: Checkpoint): Promise<void> {
    const batch = { from: this.checkpoint, to, events: this.events.splice(0) };
    await this.writer.write(batch, (damage) => this.bus.commands.send('service.freeze', damage));
    this.checkpoint = to;
  }

  rewind(): Promise<void> {
    return this.writer.rewind();
  }

  onModuleDestroy(): Promise<void> {
    return this.writer.close();
  }
}
