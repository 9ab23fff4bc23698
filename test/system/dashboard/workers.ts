import { createClient } from '@drover/api';

/** The API as an operator and as workers that were started by hand. */
export function clientsFor(env) {
  const operator = createClient({ url: env.DROVER_URL, token: env.DROVER_ADMIN_TOKEN });
  const worker = createClient({ url: `http://${env.DROVER_LISTEN}`, token: env.DROVER_JOIN_TOKEN });

  async function startWorker(label: string) {
    const { uuid } = await worker.register({ label, min_rate: 30 });
    await worker.benchDone({ uuid, rate: 60 });
    await worker.running({ uuid });
    return uuid;
  }

  return { operator, worker, startWorker };
}
