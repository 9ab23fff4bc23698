import { MINUTE } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';
import { call } from './http';

const CONTROLLER_PATIENCE_MS = 5000;

/** A dead Drover raises no alert, so an outside service is left to notice when these pings stop. */
export function pingEveryMinute({ bus, log }: Runtime, address: string): Loop {
  return repeat({ what: 'Pinging DROVER_PING_URL', log, everyMs: () => MINUTE }, async (signal) => {
    await bus.queries.ask('controller.watch', { uuid: '' }, { timeoutMs: CONTROLLER_PATIENCE_MS });
    const failure = await call(address, { signal });
    if (failure) throw new Error(failure.problem);
  });
}
