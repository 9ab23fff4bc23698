import type { AgentRun } from '@drover/bus';
import { SECOND } from '@drover/fleet';
import { Counter, Histogram, type Registry } from 'prom-client';
import type { Model } from '../model/model';

export class AgentMetrics {
  private readonly runs: Counter<'decided_by' | 'verdict'>;
  private readonly seconds: Histogram;
  private readonly tokens: Counter<'direction'>;
  private readonly failures: Counter;

  constructor(registry: Registry) {
    const registers = [registry];
    this.runs = new Counter({
      name: 'drover_agent_runs_total',
      help: 'Runs, by who decided and what came of it',
      labelNames: ['decided_by', 'verdict'],
      registers,
    });
    this.seconds = new Histogram({
      name: 'drover_agent_run_seconds',
      help: 'How long runs took',
      buckets: [0.1, 0.5, 2, 10, 30, 120],
      registers,
    });
    this.tokens = new Counter({
      name: 'drover_agent_tokens_total',
      help: 'Tokens to and from the model, diagnoses included',
      labelNames: ['direction'],
      registers,
    });
    this.failures = new Counter({
      name: 'drover_agent_model_failures_total',
      help: 'Conversations with the model that did not end properly',
      registers,
    });
  }

  count({ decided_by, verdict, duration_ms }: AgentRun): void {
    this.runs.inc({ decided_by, verdict });
    this.seconds.observe(duration_ms / SECOND);
  }

  metered(model: Model): Model {
    return {
      converse: async (task) => {
        const conversation = await model.converse(task);
        this.tokens.inc({ direction: 'input' }, conversation.tokens.input);
        this.tokens.inc({ direction: 'output' }, conversation.tokens.output);
        if (conversation.failure !== null) this.failures.inc();
        return conversation;
      },
    };
  }
}
