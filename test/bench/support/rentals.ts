import { subjectOf } from '@drover/bus';
import { HOUR, MINUTE, rfc3339 } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { Scenario } from '../../../libs/fleet/src/testing/scenario';

export const LIVE = 1000;
const MACHINES = 500;

/** One rental from its launch to its destruction, as the real rules record it. */
function oneRental() {
  const drover = new Scenario();
  const uuid = drover.running(1);
  drover.send('operator.kill', { uuid });
  drover.now += HOUR;
  drover.lookUp(1);
  return drover.events.filter(({ subject }) => subject === uuid);
}

/** Appends one transition after another to an empty log, as the controller would. */
export function appender({ log }) {
  const transition = oneRental().find(({ type }) => type === 'drover.instance.running');
  let seq = 0;
  return async () => {
    ({ seq } = await log.append({ ...transition, subject: randomUUID() }, Date.now(), seq));
    return seq;
  };
}

/** Writes at least so many events: a rental a minute until now, the last thousand still running. */
export async function writeHistory(bus, length) {
  const events = oneRental();
  const rentals = Math.max(LIVE, Math.ceil((length + 2 * LIVE) / events.length));
  const began = Date.now() - rentals * MINUTE;
  let seq = 0;
  let entries = [];
  for (let n = 0; n < rentals; n++) {
    const [subject, time] = [randomUUID(), rfc3339(began + n * MINUTE)];
    for (const { type, data } of events.slice(0, n < rentals - LIVE ? undefined : -2)) {
      const value = {
        specversion: '1.0',
        id: randomUUID(),
        source: 'drover/controller',
        datacontenttype: 'application/json',
        type,
        subject,
        time,
        data: ofRental(data, n + 1),
      };
      entries.push({ seq: ++seq, subject: subjectOf(value), value });
    }
    if (entries.length < 1000 && n < rentals - 1) continue;
    await bus.restoreWriter.write('FLEET', entries);
    entries = [];
  }
  return { rentals, events: seq };
}

const ofRental = (data, n) => ({
  ...data,
  machine_id: n % MACHINES,
  ...(data.runner_id && { runner_id: n }),
  ...(data.key && { key: `launch-${n}` }),
  ...(data.rental && { rental: { ...data.rental, vast_id: n } }),
});
