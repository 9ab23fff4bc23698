import { Directive, MINUTE, type Heartbeat } from '@drover/fleet';
import { z } from 'zod';
import { call, type HttpCall, type HttpReply } from '../http';
import type { SimulatedTime } from '../simulated-time';
import type { LogSource } from './log-lines';

/** Drover does not know this worker, which should register again. */
export class Forgotten extends Error {}

const RETRY_GAP = MINUTE;
const MAX_UNSENT_LINES = 200;

const Registered = z.object({ uuid: z.string() });
const Verdict = z.object({ passed: z.boolean() });
const Orders = z.object({ directive: Directive });

/** The worker's side of the workers' port. Steps are retried through outages; reports are not. */
export class DroverLink {
  private uuid = '';
  private readonly unsent = new Map<LogSource, string[]>();

  constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly time: SimulatedTime,
    private readonly signal: AbortSignal,
  ) {}

  async register(label: string, min_rate: number): Promise<void> {
    this.uuid = Registered.parse(await this.insist('/register', { label, min_rate })).uuid;
  }

  async report(step: '/param-done' | '/running'): Promise<void> {
    await this.insist(step, { uuid: this.uuid });
  }

  async passesBenchmark(rate: number): Promise<boolean> {
    return Verdict.parse(await this.insist('/bench-done', { uuid: this.uuid, rate })).passed;
  }

  /** Null during an outage. */
  async heartbeat(heartbeat: Heartbeat): Promise<Directive | null> {
    const reply = await this.post('/heartbeat', { body: { uuid: this.uuid, ...heartbeat } });
    return reply && Orders.parse(bodyOf('/heartbeat', reply)).directive;
  }

  log(source: LogSource, line: string): void {
    this.unsent.set(source, [...(this.unsent.get(source) ?? []), line].slice(-MAX_UNSENT_LINES));
  }

  async pushLogs(): Promise<void> {
    for (const [source, lines] of [...this.unsent]) {
      const headers = { 'x-instance-uuid': this.uuid, 'x-log-source': source };
      if (!(await this.post('/api/log-push', { body: `${lines.join('\n')}\n`, headers }))) return;
      this.unsent.delete(source);
    }
  }

  private async insist(path: string, body: object): Promise<unknown> {
    for (;;) {
      const reply = await this.post(path, { body });
      if (reply) return bodyOf(path, reply);
      await this.time.sleep(RETRY_GAP, this.signal);
    }
  }

  private async post(path: string, details: Omit<HttpCall, 'token'>): Promise<HttpReply | null> {
    const reply = await call(this.url + path, { token: this.token, ...details }, this.signal);
    return reply && reply.status < 500 && reply.status !== 429 ? reply : null;
  }
}

function bodyOf(path: string, { status, text }: HttpReply): unknown {
  if (status === 200) return JSON.parse(text);
  const message = `${path} answered ${status}: ${text}`;
  throw status === 404 ? new Forgotten(message) : new Error(message);
}
