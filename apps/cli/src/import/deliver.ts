import { Bus, Unavailable } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { controller } from '@drover/controller';
import type { CommandInput, Reply } from '@drover/fleet';
import type { VastManagerState } from '@drover/read-model';
import { runService, type LogSink } from '@drover/runtime';
import { withLog } from '../local/data-folder';
import { remark } from '../terminal/output';

type Batch = CommandInput<'operator.import'>;
type Tally = Reply<'operator.import'>;

/** Small enough for one NATS message, and for workers' commands to get their turn in between. */
const BATCH_ROWS = 25;
/** A controller that died holds its lease for a few seconds more. */
const PATIENCE_MS = 30_000;

/** Hands the rows to the controller, and runs one for the time if there is none. */
export const deliver = (state: VastManagerState, given: Config): Promise<Tally> =>
  withLog(given, async (config) => {
    const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
    try {
      if (await controllerAnswers(bus)) return await sendAll(bus, state);
      const standIn = await runService(controller, { config, logSink: errorsOnly });
      try {
        const sending = sendAll(bus, state);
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
    await bus.commands.send('operator.import', {}, { patienceMs: 0 });
    return true;
  } catch (error) {
    if (error instanceof Unavailable) return false;
    throw error;
  }
}

async function sendAll(bus: Bus, state: VastManagerState): Promise<Tally> {
  const total: Tally = { instances: 0, bad_hosts: 0, host_perf: 0, remarks: [] };
  for (const batch of batchesOf(state)) {
    const outcome = await bus.commands.send('operator.import', batch, { patienceMs: PATIENCE_MS });
    if (!outcome.ok) throw new Error(`The import stopped: ${outcome.refusal.message}`);
    total.instances += outcome.reply.instances;
    total.bad_hosts += outcome.reply.bad_hosts;
    total.host_perf += outcome.reply.host_perf;
    total.remarks.push(...outcome.reply.remarks);
  }
  return total;
}

/** The counter goes first, so that a worker that registers meanwhile gets an id of its own. */
const batchesOf = ({ last_runner_id, machines, instances }: VastManagerState): Batch[] => [
  { last_runner_id },
  ...slices(machines).map((some) => ({ machines: some })),
  ...slices(instances).map((some) => ({ instances: some })),
];

const slices = <Row>(rows: Row[]): Row[][] =>
  Array.from({ length: Math.ceil(rows.length / BATCH_ROWS) }, (_, index) =>
    rows.slice(index * BATCH_ROWS, (index + 1) * BATCH_ROWS),
  );
