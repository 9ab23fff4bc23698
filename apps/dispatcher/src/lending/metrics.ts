import { SECOND } from '@drover/fleet';
import { monotonic, Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { Counter, Gauge } from 'prom-client';
import { Listeners } from '../listeners/listeners';
import { Dispatcher } from './dispatcher';

@Injectable()
export class Metrics {
  constructor({ metrics }: Runtime, dispatcher: Dispatcher, { spool }: Listeners) {
    const registers = [metrics];
    const waiting = () => dispatcher.queue.open.filter(({ state }) => state === 'waiting');
    const gauges: Record<string, [help: string, read: () => number]> = {
      jobs_waiting: ["Curio's calls that no worker has", () => waiting().size],
      jobs_proving: ['Jobs that workers hold', () => dispatcher.queue.open.size - waiting().size],
      job_oldest_wait_seconds: [
        'Of the waiting jobs',
        () =>
          waiting().reduce((most, job) => Math.max(most, monotonic() - job.received_at), 0) /
          SECOND,
      ],
      spool_bytes: ["The calls' bodies on disk", () => spool.bytes],
      spool_limit_bytes: ['DROVER_SPOOL_GB', () => spool.limit],
    };
    for (const [name, [help, read]] of Object.entries(gauges)) {
      new Gauge({
        name: `drover_${name}`,
        help,
        registers,
        collect() {
          this.set(read());
        },
      });
    }

    const counter = (name: string, help: string, outcomes: string[]) => {
      const counted = new Counter({ name, help, labelNames: ['outcome'], registers });
      for (const outcome of outcomes) counted.inc({ outcome }, 0);
      return counted;
    };
    const jobs = counter('drover_jobs_total', 'Answers to Curio', ['done', 'failed']);
    const loans = counter(
      'drover_loans_total',
      'Loans that ended. A returned one was proved first',
      ['proved', 'error', 'timeout', 'lost', 'returned'],
    );
    dispatcher.effects.subscribe((effect) => {
      if (effect.type === 'ended') loans.inc({ outcome: effect.outcome });
      if (effect.type === 'answer')
        jobs.inc({ outcome: 'error' in effect.answer ? 'failed' : 'done' });
    });
  }
}
