import { Unavailable, type Outcome } from '@drover/bus';
import type { CommandName } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram } from 'prom-client';

@Injectable()
export class Metrics {
  readonly appendSeconds: Histogram;
  readonly logEvents: Gauge;
  private readonly commands: Counter<'command' | 'outcome'>;

  constructor({ metrics }: Runtime) {
    const registers = [metrics];
    this.commands = new Counter({
      name: 'drover_commands_total',
      help: 'Commands, by outcome: ok, refused, unavailable or failed',
      labelNames: ['command', 'outcome'],
      registers,
    });
    this.appendSeconds = new Histogram({
      name: 'drover_append_seconds',
      help: 'Time until JetStream had stored an event, or the append had failed',
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5],
      registers,
    });
    this.logEvents = new Gauge({
      name: 'drover_log_events',
      help: 'The length of the log',
      registers,
    });
  }

  async count<R>(command: CommandName, work: Promise<Outcome<R>>): Promise<Outcome<R>> {
    try {
      const result = await work;
      this.commands.inc({ command, outcome: result.ok ? 'ok' : 'refused' });
      return result;
    } catch (error) {
      const outcome = error instanceof Unavailable ? 'unavailable' : 'failed';
      this.commands.inc({ command, outcome });
      throw error;
    }
  }
}
