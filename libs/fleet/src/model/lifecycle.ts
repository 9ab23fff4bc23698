import { z } from 'zod';

export const State = z.enum([
  'launching',
  'registered',
  'params_done',
  'bench_done',
  'running',
  'draining',
  'killed',
]);
export type State = z.infer<typeof State>;

export const KillCause = z.enum([
  'bench_failed',
  'manual',
  'disappeared',
  'timeout',
  'unhealthy',
  'bad_host',
  'launch_failed',
  'scaled_down',
]);
export type KillCause = z.infer<typeof KillCause>;

/** Whose failure it was. Only the machine's go on its record. */
export const Fault = z
  .enum(['machine', 'launch', 'account', 'network', 'drover'])
  .describe('Whose failure it was. launch: the configuration');
export type Fault = z.infer<typeof Fault>;

export const Actor = z.enum(['operator', 'agent', 'worker', 'controller', 'provisioner', 'import']);
export type Actor = z.infer<typeof Actor>;

export const Acted = z.object({
  actor: Actor,
  by: z.string().optional().describe('The name of the token whose request caused it'),
});

export const Auth = z
  .enum(['instance', 'join', 'own', 'none'])
  .describe("The worker's token: its instance's, the join token, DROVER_OWN_TOKEN, or none");
export type Auth = z.infer<typeof Auth>;

export const Usage = z
  .object({
    busy_s: z.number(),
    idle_s: z.number(),
    proofs: z.number(),
    counter: z.number().nullable().describe("The worker's own proofs_done, which may restart"),
  })
  .describe('Totals since the worker began to run');
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = { busy_s: 0, idle_s: 0, proofs: 0, counter: null };
