import type { Machine } from './market';
import { seeded, type Random } from './random';
import type { Scenario } from './scenario';

export type Kind = 'on_demand' | 'bid';
export type State = 'booting' | 'running' | 'stopped';
/** What a worker is billed for. One that has run before and is booting again is restarting. */
type Activity = State | 'restarting';

/** A line of the `--workers` file. Times are minutes from 0, and an end that never came is null. */
export interface WorkerRecord {
  kind: Kind;
  /** It is billed from the minute after `launched` to `ended`. */
  launched: number;
  ended: number | null;
  /** It is stopped from the first minute of each pair until the minute before the second. */
  outbid: [number, number | null][];
}

export interface Worker extends WorkerRecord {
  /** Its place in the order of launching. */
  number: number;
  machine: Machine;
  /** What it costs unless it is stopped. */
  dph: number;
  state: State;
  /** The minute in which its boot or restart is over. */
  ready: number;
  /** Whether it has ever been ready. */
  booted: boolean;
  dies: number;
  /** The minute in which it is next outbid or, if it is stopped, resumes. */
  flips: number;
  /** Its own, so that what a policy does with the others cannot change it. Null on demand. */
  luck: Random | null;
}

export const activityOf = ({ state, booted }: Worker): Activity =>
  state === 'booting' && booted ? 'restarting' : state;

/** The minutes until something that has a chance of 1 in `mean` at the end of each. */
export function spell({ luck }: Worker, mean: number): number {
  if (!luck || mean === Infinity) return Infinity;
  return 1 + Math.floor(Math.log(1 - luck()) / Math.log1p(-1 / mean));
}

export function newWorker(
  number: number,
  kind: Kind,
  machine: Machine,
  launched: number,
  { seed, evictions }: Scenario,
): Worker {
  const isBid = kind === 'bid';
  const worker: Worker = {
    kind,
    launched,
    ended: null,
    outbid: [],
    number,
    machine,
    dph: isBid ? machine.truth.bid_dph : machine.dph_total,
    state: 'booting',
    ready: launched + 1 + machine.truth.boot_min,
    booted: false,
    dies: Infinity,
    flips: Infinity,
    luck: isBid ? seeded(seeded(seed)() * 2 ** 32 + number) : null,
  };
  worker.flips = launched + 1 + spell(worker, 60 / evictions);
  return worker;
}
