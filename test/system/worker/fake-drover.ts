import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Heartbeat } from '@drover/fleet';
import { eventually } from '../../support/eventually';
import { rentedMachine, type Machine, type MachineOptions } from './harness';

export const TOKEN = 'token-of-this-instance';
export const VAST_ID = 31_234_567;
export const DESTROY = `/api/v0/instances/${VAST_ID}/`;

/** Status 0 drops the connection. */
type Reply = [status: number, body?: unknown, headers?: Record<string, string>];

/** Just enough of Drover's port for workers, and of vast.ai's destroy call, for one instance. */
async function startFakeDrover() {
  const drover = {
    url: '',
    uuid: '',
    directive: 'run',
    proofKinds: undefined,
    /** Accepted reports other than heartbeats and logs, as [path, body]. */
    reports: [],
    heartbeats: [],
    logs: {} as Record<string, string>,
    destroyed: false,
    /** Every request's path, in order. */
    requests: [] as string[],
    /** Answers in place of the fake whenever it returns a reply. */
    intercept: (() => undefined) as (path: string, body: string) => Reply | undefined,
  };

  function answer({ url: path, method, headers }: IncomingMessage, body: string): Reply {
    if (path === DESTROY) {
      drover.destroyed = method === 'DELETE' && headers.authorization === 'Bearer instance-key';
      return drover.destroyed ? [200, { success: true }] : [404, { error: 'auth_error' }];
    }
    if (headers.authorization !== `Bearer ${TOKEN}`) return [401, { error: 'Bad token.' }];
    if (path === '/api/log-push') {
      if (headers['x-instance-uuid'] !== drover.uuid) return [404];
      const source = String(headers['x-log-source']);
      drover.logs[source] = (drover.logs[source] ?? '') + body.slice(0, 256 * 1024);
      return [204];
    }
    if (path.startsWith('/jobs/')) return [503, {}, { 'retry-after': '60' }];
    const { uuid, ...report } = JSON.parse(body);
    if (path === '/register') drover.uuid ||= randomUUID();
    else if (uuid !== drover.uuid) return [404, { error: 'Unknown instance.' }];
    if (path === '/heartbeat') {
      drover.heartbeats.push(Heartbeat.parse(report));
      return [200, { ok: true, directive: drover.directive }];
    }
    drover.reports.push([path, report]);
    if (path === '/register')
      return [200, { uuid: drover.uuid, runner_id: 7, proof_kinds: drover.proofKinds }];
    return [200, { ok: true, ...(path === '/bench-done' && { passed: report.rate >= 30 }) }];
  }

  const server = createServer(async (request, response) => {
    try {
      const body = await text(request);
      drover.requests.push(request.url);
      const [status, reply, headers] = drover.intercept(request.url, body) ?? answer(request, body);
      if (status === 0) response.destroy();
      else
        response
          .writeHead(status, headers)
          .end(Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: String(error) }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  drover.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(drover, { close: () => once(server.close(), 'close') });
}

/** A fresh fake Drover and machine for each test of the enclosing block. */
export function useFakeDrover(options: Partial<MachineOptions> = {}) {
  const fixture = {
    drover: undefined as Awaited<ReturnType<typeof startFakeDrover>>,
    machine: undefined as Machine,

    expectHeartbeat: (vitals: object) =>
      eventually(() => expect(fixture.drover.heartbeats.at(-1)).toMatchObject(vitals)),

    /** Lets the worker go round its loop, before a test asserts that something did not happen. */
    async moreRequests(count: number) {
      const target = fixture.drover.requests.length + count;
      await eventually(() => expect(fixture.drover.requests.length).toBeGreaterThanOrEqual(target));
    },

    async bootToRunning(env?: MachineOptions['env']) {
      const worker = fixture.machine.boot(env);
      await fixture.expectHeartbeat({ prover_up: true });
      return worker;
    },
  };

  beforeEach(async () => {
    const { url } = (fixture.drover = await startFakeDrover());
    const env = { DROVER_WORKER_URL: url, DROVER_TOKEN: TOKEN, MIN_RATE: '30' };
    fixture.machine = rentedMachine({ vastUrl: url, vastId: VAST_ID, env, ...options });
  });
  afterEach(async () => {
    await fixture.machine.shutDown();
    await fixture.drover.close();
  });
  return fixture;
}
