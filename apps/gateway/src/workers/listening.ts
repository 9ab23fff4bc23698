import { SECOND } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';

/** Deadlines run only while the controller hears that workers could have called. */
export const announceListening = ({ bus, log }: Runtime): Loop =>
  repeat({ what: 'Reaching the controller', log, everyMs: () => SECOND }, () =>
    bus.commands.send('worker.listening', {}, { patienceMs: 0 }),
  );
