import { DEFAULT_SETTINGS, diskDph, MINUTE, Offer } from '@drover/fleet';
import { burstyArrivals } from './curio';
import { ORDINARY_MACHINE } from './market/machine';
import { Market } from './market/market';
import { Random } from './random';
import { benchLine, bootLine, FETCH_LINE, type LogSource } from './workers/log-lines';
import { Prover } from './workers/prover';
import { bootWorker } from './workers/start-workers';

const MACHINES = 12;
const PRICE_STEP = 0.005;

/** Ordinary machines, each a little dearer than the one before. Offer 1001 is on machine 101. */
function offers(): Offer[] {
  const machines = Array.from({ length: MACHINES }, (_, index) => ({
    host_id: 900 + index,
    dph_base: ORDINARY_MACHINE.dph_base + index * PRICE_STEP,
  }));
  return [...new Market({ machines }).machines].map((machine) => {
    const dph_total = machine.dph_base + diskDph(machine, DEFAULT_SETTINGS.disk_gb);
    return Offer.parse({ ...machine, id: machine.offer_id, dph_total });
  });
}

/** How many proofs Curio posts in the first minutes of a burst. */
function burst(minutes: number): number {
  const arrivals = burstyArrivals(new Random(1), 0);
  let count = 0;
  while (arrivals.next().value < minutes * MINUTE) count++;
  return count;
}

/** The log of a healthy worker, from its boot to the middle of its third proof. */
function healthyLog(): [LogSource, string][] {
  const machine = { ...ORDINARY_MACHINE, offer_id: 0, machine_id: 0 };
  const lines: [LogSource, string][] = [
    ['setup', bootLine(machine)],
    ['setup', FETCH_LINE],
    ['benchmark', benchLine(machine.proofs_hr)],
  ];
  const prover = new Prover(machine, (...line) => lines.push(line), 0);
  prover.advance(2 * MINUTE, () => ({ id: `task-${prover.completed + 1}` }));
  return lines;
}

/** What `drover agent check` builds its situations from. It is the same every time. */
export const SAMPLES = { bootWorker, offers, burst, healthyLog };
