import { admitsTokenless, tokenHash } from '@drover/config';
import { SECOND } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';
import { randomUUID } from 'node:crypto';

/** Enough of the hash to notice a change, and too little to confirm a guess. */
const JOIN_KEY_LENGTH = 3;

export const GATEWAY_ID = randomUUID();

/** Deadlines run only while the controller hears that workers could have called. */
export function announceListening({ bus, log, config }: Runtime): Loop {
  const join = config.DROVER_JOIN_TOKEN;
  const admission = {
    tokenless: admitsTokenless(config),
    join_key: join === undefined ? null : tokenHash(join).slice(0, JOIN_KEY_LENGTH),
  };
  return repeat({ what: 'Reaching the controller', log, everyMs: () => SECOND }, () =>
    bus.commands.send('worker.listening', { gateway: GATEWAY_ID, admission }, { patienceMs: 0 }),
  );
}
