import { Registry } from 'prom-client';
import { AgentMetrics } from './metrics';

it('counts runs, tokens and failures', async () => {
  const registry = new Registry();
  const metrics = new AgentMetrics(registry);
  const converse = async () => ({ tokens: { input: 900, output: 40 }, failure: 'It looped.' });
  await metrics.metered({ converse }).converse({});
  metrics.count({ decided_by: 'planner', verdict: 'acted', duration_ms: 1500 });

  expect((await registry.metrics()).split('\n')).toEqual(
    expect.arrayContaining([
      'drover_agent_runs_total{decided_by="planner",verdict="acted"} 1',
      'drover_agent_run_seconds_sum 1.5',
      'drover_agent_tokens_total{direction="input"} 900',
      'drover_agent_model_failures_total 1',
    ]),
  );
});
