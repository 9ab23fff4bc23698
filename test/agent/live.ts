import { agent } from '@drover/agent';
import { SUBJECTS } from '@drover/bus';
import { Demand } from '@drover/fleet';
import { notifier } from '@drover/notifier';
import { startModel } from '../support/model';
import { startServices } from '../support/services';

export const JOIN = { auth: 'join' } as const;

/** The agent with a scripted model, the notifier and the controller, on a real nats-server. */
export async function startLive(script?) {
  const model = await startModel(script);
  await import('../../apps/agent/src/model/langchain');
  const services = await startServices([notifier, agent], model.env);
  const { bus, send } = services;
  const register = async (label) => (await send('worker.register', { caller: JOIN, label })).uuid;
  return {
    ...services,
    model,
    register,
    /** Four transitions. */
    async boot(label) {
      const uuid = await register(label);
      await send('worker.bench_done', { caller: JOIN, uuid, rate: 65 });
      await send('worker.running', { caller: JOIN, uuid });
      return uuid;
    },
    async push(pending) {
      const observed_at = new Date().toISOString();
      await bus.demand.append(
        SUBJECTS.demand('push'),
        Demand.parse({ pending, observed_at, source: 'push' }),
      );
    },
    said: async () =>
      (await bus.thread.read({ filter: SUBJECTS.thread('agent') })).map(({ value }) => value),
    async stop() {
      await services.stop();
      await model.stop();
    },
  };
}
