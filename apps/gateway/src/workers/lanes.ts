import { Unavailable } from '@drover/bus';
import { Semaphore } from 'async-mutex';
import { tooMany } from '../http/failure';

/** By then the worker is about to give up, and will try again. */
const LONGEST_WAIT_MS = 5000;

/**
 * The controller takes commands one at a time. A lane lets only so many reach the
 * controller at once, so that a flood waits here and not in front of everybody else.
 */
export class Lanes {
  private readonly lanes = new Map<string, { places: Semaphore; inside: number }>();

  constructor(private readonly limits: { commandsAtOnce: number; commandsWaiting: number }) {}

  async run<T>(key: string, send: () => Promise<T>): Promise<T> {
    const { commandsAtOnce, commandsWaiting } = this.limits;
    const lane = this.lanes.get(key) ?? { places: new Semaphore(commandsAtOnce), inside: 0 };
    if (lane.inside >= commandsAtOnce + commandsWaiting) {
      throw tooMany(`Too many requests from this address: ${commandsWaiting} are waiting.`, 1);
    }
    this.lanes.set(key, lane);
    lane.inside++;
    const giveUpAt = performance.now() + LONGEST_WAIT_MS;
    try {
      return await lane.places.runExclusive(() => {
        if (performance.now() > giveUpAt) throw new Unavailable('The controller is overloaded.');
        return send();
      });
    } finally {
      if (--lane.inside === 0) this.lanes.delete(key);
    }
  }
}
