import { Directive, Heartbeat } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import { Ok, uuid } from '../shapes/fields';

const Step = z.object({ uuid });

export const healthz = {
  method: 'GET',
  path: '/healthz',
  access: 'public',
  summary: 'Whether the process is alive',
  reply: Ok,
} satisfies Route;

export const WORKER_ROUTES = {
  register: {
    method: 'POST',
    path: '/register',
    access: 'worker',
    summary: 'Get an identity. A live label gets its own back',
    body: z.object({
      label: z.string().min(1).max(256),
      min_rate: z.number().max(1e6).nullish().describe('Ignored for an instance that was launched'),
    }),
    reply: z.object({ uuid: z.string(), runner_id: z.number() }),
  },
  paramsDone: {
    method: 'POST',
    path: '/param-done',
    access: 'worker',
    summary: 'Report that the proving parameters are there',
    body: Step,
    reply: Ok,
  },
  benchDone: {
    method: 'POST',
    path: '/bench-done',
    access: 'worker',
    summary: 'Report the benchmark. Under min_rate, the instance is killed',
    body: Step.extend({ rate: z.number().nonnegative().max(1e6).describe('Proofs per hour') }),
    reply: Ok.extend({ passed: z.boolean() }),
  },
  running: {
    method: 'POST',
    path: '/running',
    access: 'worker',
    summary: 'Report that the prover takes work',
    body: Step,
    reply: Ok,
  },
  runnerId: {
    method: 'GET',
    path: '/runner-id',
    access: 'worker',
    summary: "An instance's runner id, even if it was killed",
    query: Step,
    reply: z.object({ runner_id: z.number().nullable() }),
  },
  heartbeat: {
    method: 'POST',
    path: '/heartbeat',
    access: 'worker',
    summary: 'Report health, and learn whether to run, drain or stop',
    body: Step.extend(Heartbeat.shape),
    reply: Ok.extend({ directive: Directive }),
  },
  pushLogs: {
    method: 'POST',
    path: '/api/log-push',
    access: 'worker',
    summary: 'Ship log lines',
    headers: z.object({ 'x-instance-uuid': uuid, 'x-log-source': z.string().optional() }),
    consumes: 'text/plain',
    body: z.object({ text: z.string() }),
    reply: z.undefined(),
  },
  workerScript: {
    method: 'GET',
    path: '/worker.sh',
    access: 'public',
    summary: "The worker's side of this protocol",
    reply: z.string(),
    produces: 'text/x-shellscript',
  },
  healthz,
} satisfies Record<string, Route>;
