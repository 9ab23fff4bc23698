import { Counter, Gauge, type Registry } from 'prom-client';

export function webhookMetrics(registry: Registry) {
  const registers = [registry];
  const attempts = new Counter({
    name: 'drover_webhook_deliveries_total',
    help: 'Attempts to deliver a message to the webhook, by result',
    labelNames: ['result'],
    registers,
  });
  for (const result of ['delivered', 'failed', 'shortened']) attempts.inc({ result }, 0);
  const backlog = new Gauge({
    name: 'drover_webhook_backlog_events',
    help: 'Alert events that wait for the webhook',
    registers,
  });
  return { attempts, backlog };
}
