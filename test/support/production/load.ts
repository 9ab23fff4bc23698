import { PretendCurio, startCurio } from '@drover/simulator';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../eventually';

const CLIENTS = 4;
/** The load is heavy around each fault, and light while the test waits for anything else. */
const PAUSE_MS = { heavy: 150, light: 1000 };
const HEAVY_AFTER_PROGRESS_MS = 1000;
const SETTINGS = { image: 'simulated', max_dph: 100, max_instances: 40, monitor_interval_s: 1 };

/** Sends a request until it is answered, as workers do. Any answer but 200 or 503 is a failure. */
const insistent =
  (url, token) =>
  async (route, body?, headers = {}) => {
    const [method, path] = route.split(' ');
    const { status, text } = await eventually(
      async () => {
        const response = await fetch(url + path, {
          method,
          headers: { authorization: `Bearer ${token}`, ...headers },
          body: JSON.stringify(body),
          signal: AbortSignal.timeout(5000),
        });
        const answer = { status: response.status, text: await response.text() };
        if (answer.status === 503) throw new Error(`${route}: ${answer.text}`);
        return answer;
      },
      { intervalMs: 100 },
    );
    if (status !== 200) throw new Error(`${route} was answered with ${status}: ${text}`);
    return JSON.parse(text);
  };

/** Takes workers through whole lifecycles, and notes every transition that was acknowledged. */
export async function startLoad({ urls, secrets }) {
  const operator = insistent(urls.operators, secrets.DROVER_ADMIN_TOKEN);
  const worker = insistent(urls.workers, secrets.DROVER_JOIN_TOKEN);
  await operator('PATCH /api/agent/config', SETTINGS);
  const acknowledged = [];
  const launched = [];
  let [labels, offers, isWanted, heavyUntil] = [0, 1000, true, 0];

  async function lifecycle() {
    const { uuid } = await worker('POST /register', { label: `load-${++labels}` });
    acknowledged.push(`${uuid} registered`);
    const steps = {
      params_done: () => worker('POST /param-done', { uuid }),
      bench_done: () => worker('POST /bench-done', { uuid, rate: 99 }),
      running: () => worker('POST /running', { uuid }),
      killed: () => operator('POST /api/kill', { uuid }),
    };
    for (const [state, step] of Object.entries(steps)) {
      await sleep(performance.now() < heavyUntil ? PAUSE_MS.heavy : PAUSE_MS.light);
      await step();
      acknowledged.push(`${uuid} ${state}`);
    }
  }

  const curio = new PretendCurio(CLIENTS);
  const stopCurio = startCurio(curio, {
    host: '127.0.0.1',
    port: Number(new URL(urls.proofs).port),
  });

  const clients = Promise.all(
    Array.from({ length: CLIENTS }, async () => {
      while (isWanted) await lifecycle();
    }),
  );
  const unlessFailed = (waiting) => Promise.race([waiting, clients]);
  clients.catch(() => undefined);

  return {
    acknowledged,
    launched,
    operator,
    curio,
    async launch() {
      curio.post(3);
      const offer_id = ++offers;
      const key = { 'idempotency-key': `offer-${offer_id}` };
      const { uuid } = await operator('POST /api/deploy', { offer_id }, key);
      launched.push(uuid);
      acknowledged.push(`${uuid} launching`);
    },
    /** Makes the load heavy until more transitions are acknowledged than can have been in flight. */
    async progress() {
      const goal = acknowledged.length + 2 * CLIENTS;
      heavyUntil = Infinity;
      await unlessFailed(eventually(() => expect(acknowledged.length).toBeGreaterThan(goal)));
      heavyUntil = performance.now() + HEAVY_AFTER_PROGRESS_MS;
    },
    stopCurio,
    stop() {
      [isWanted, heavyUntil] = [false, Infinity];
      return clients;
    },
  };
}
