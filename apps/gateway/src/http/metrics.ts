import type { FastifyReply } from 'fastify';
import { Counter, Histogram, type Registry } from 'prom-client';

/** Counts and times the requests of both ports. */
export class RequestMetrics {
  private readonly requests: Counter;
  private readonly duration: Histogram;

  constructor(registry: Registry) {
    this.requests = new Counter({
      name: 'drover_http_requests_total',
      help: 'Requests that were answered',
      labelNames: ['port', 'route', 'status'],
      registers: [registry],
    });
    this.duration = new Histogram({
      name: 'drover_http_request_duration_seconds',
      help: 'Time until the answer was sent',
      labelNames: ['port'],
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
      registers: [registry],
    });
  }

  count(port: string, { request, statusCode, elapsedTime }: FastifyReply): void {
    // Never the path as it was sent, or a stranger could make any number of series.
    const { route } = request.routeOptions.config;
    const name = route ? `${route.method} ${route.path}` : 'other';
    this.requests.inc({ port, route: name, status: statusCode });
    this.duration.observe({ port }, elapsedTime / 1000);
  }
}
