import { Directive, Heartbeat, ProofKinds, Registration } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import { Ok, uuid } from '../shapes/fields';

const Step = z.object({ uuid });

const loan = z
  .string()
  .regex(/^[\w-]{16,64}$/, 'must be 16 to 64 letters and digits')
  .describe('A random secret that the worker makes for each job');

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
    body: Registration.describe('For an instance that was launched, the launch holds'),
    reply: z.object({
      uuid: z.string(),
      runner_id: z.number(),
      proof_kinds: ProofKinds.optional().describe('What it gets jobs of, if it gets any'),
    }),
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
  nextJob: {
    method: 'POST',
    path: '/jobs/next',
    access: 'worker',
    summary: 'Wait for a job. Asking again with the same loan gives the same job',
    body: Step.extend({ loan, wait_s: z.number().min(0).max(20).default(15) }),
    reply: Ok.extend({
      job: z.object({ kind: z.string(), timeout_s: z.number() }).nullable(),
    }),
  },
  jobInput: {
    method: 'POST',
    path: '/jobs/input',
    access: 'worker',
    summary: "The body of the job's gRPC call to cuzk, gzipped",
    body: Step.extend({ loan }),
    reply: z.string(),
    produces: 'application/octet-stream',
  },
  jobResult: {
    method: 'POST',
    path: '/jobs/result',
    access: 'worker',
    summary: 'End a loan. One that has ended already is left as it is',
    body: Step.extend({
      loan,
      reply: z.base64().optional().describe("The body of cuzk's answer, whatever it says"),
      error: z.string().optional().describe('Why the call failed'),
      lost: z.string().optional().describe('Why the job is given back unproved'),
    }).refine(
      ({ reply, error, lost }) =>
        [reply, error, lost].filter((one) => one !== undefined).length === 1,
      'Give one of reply, error and lost',
    ),
    reply: Ok,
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
