import { Bus, Unavailable } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { controller } from '@drover/controller';
import { runService, type LogSink } from '@drover/runtime';
import { withLog } from '../local/data-folder';
import { remark } from '../terminal/output';
import type { Send } from './batches';

/** A controller that died holds its lease for a few seconds more. */
const PATIENCE_MS = 30_000;

/** Reaches the controller, and runs one for the time if there is none. */
export const deliver = <T>(given: Config, work: (send: Send) => Promise<T>): Promise<T> =>
  withLog(given, async (config) => {
    const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
    try {
      if (await controllerAnswers(bus)) return await work(sender(bus));
      const standIn = await runService(controller, { config, logSink: errorsOnly });
      try {
        const sending = work(sender(bus));
        return await Promise.race([sending, standIn.ended.then(() => sending)]);
      } finally {
        await standIn.stop();
      }
    } finally {
      await bus.close();
    }
  });

const errorsOnly: LogSink = ({ level, msg }) => {
  if (level === 'error') remark(`error: ${msg}`);
};

async function controllerAnswers(bus: Bus): Promise<boolean> {
  try {
    await bus.commands.send('operator.import', {}, { waitMs: 0 });
    return true;
  } catch (error) {
    if (error instanceof Unavailable) return false;
    throw error;
  }
}

const sender =
  (bus: Bus): Send =>
  async (batch) => {
    const outcome = await bus.commands.send('operator.import', batch, { waitMs: PATIENCE_MS });
    if (!outcome.ok) throw new Error(`The import stopped: ${outcome.refusal.message}`);
    return outcome.reply;
  };
