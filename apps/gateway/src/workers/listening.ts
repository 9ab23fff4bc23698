import { admitsTokenless, tokenHash } from '@drover/config';
import { SECOND } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';

/** Enough of the hash to notice a change, and too little to confirm a guess. */
const JOIN_KEY_LENGTH = 3;

const runs = new WeakMap<Runtime, string>();

/** The run of the controller that this gateway last reached. */
export const controllerRun = (runtime: Runtime): string | undefined => runs.get(runtime);

/** Deadlines run only while the controller hears that workers could have called. */
export function announceListening(runtime: Runtime): Loop {
  const { bus, log, config } = runtime;
  const join = config.DROVER_JOIN_TOKEN;
  const admission = {
    tokenless: admitsTokenless(config),
    join_key: join === undefined ? null : tokenHash(join).slice(0, JOIN_KEY_LENGTH),
  };
  return repeat({ what: 'Reaching the controller', log, everyMs: () => SECOND }, async () => {
    const outcome = await bus.commands.send('worker.listening', { admission }, { patienceMs: 0 });
    if (outcome.ok) runs.set(runtime, outcome.reply.run);
  });
}
