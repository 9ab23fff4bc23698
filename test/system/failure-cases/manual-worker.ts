import { pause } from '@drover/bus';
import { inBackground } from '@drover/runtime';
import { run, workerIn } from '@drover/simulator';

const HEARTBEAT_EVERY_MS = 400;

/** A rental's pretend worker, which moves when the test says, and never destroys its instance. */
export function manualWorker(rental, send) {
  const [uuid] = rental.order.env.DROVER_TOKEN.split('.');
  const inside = workerIn(rental, { hasWork: () => true });
  const deliver = ({ path, body }) =>
    typeof body === 'string' ? Promise.resolve({ status: 204, body: null }) : send(path, body);
  let beating;

  const worker = {
    uuid,
    rental,
    /** What its next heartbeats say, in place of the truth. */
    vitals: inside.claims,
    post: (path: string, body = {}) => send(path, { uuid, ...body }),
    register: async () => expect(await run(inside.step(Date.now()), deliver)).toBe(true),
    async boot() {
      await run(inside.boot(Date.now()), deliver);
      await run(inside.tick(Date.now()), deliver);
      beating = inBackground(async (signal) => {
        while (!signal.aborted) {
          await run(inside.tick(Date.now()), deliver);
          await pause(HEARTBEAT_EVERY_MS, signal);
        }
      });
      return worker;
    },
    stopHeartbeats: async () => beating?.stop(),
  };
  return worker;
}
