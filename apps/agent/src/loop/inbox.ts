import type { Entry, ThreadEntry } from '@drover/bus';
import { sum, type Demand } from '@drover/fleet';
import { mentionsOwnAlert } from '../alerts';

export type Line = Entry<ThreadEntry>;

/** What the agent is woken with. */
export interface Updates {
  /** The latest entries, oldest first, whether it has dealt with them or not. */
  thread: readonly Line[];
  demand_changed: boolean;
}

export const THREAD_KEPT = 2000;

/** The planner sees every reading, and speaks up when it must. The model needs only large moves. */
const REAL_CHANGE = { proofs: 5, share: 0.3 };

/** Bids come and go all day. If that calls for a change, the planner's proposal wakes the model. */
const ROUTINE = new Set(['drover.instance.outbid', 'drover.instance.resumed']);

/** Whether an entry tells the agent something that it did not do itself, and has to think about. */
export function isNews({ value: { role, event, text } }: Line): boolean {
  if (role !== 'system') return role === 'operator';
  return event?.actor !== 'agent' && !ROUTINE.has(event?.type ?? '') && !mentionsOwnAlert(text);
}

const workIn = ({ pending, upcoming }: Demand): number =>
  pending + sum(upcoming.map(({ count }) => count));

/** Gathers the thread and the demand feed between two looks. */
export class Inbox {
  private thread: readonly Line[] = [];
  private lastChange = { work: 0, capped: false };
  private demandChanged = false;
  private waiting = false;

  constructor(demand: Demand | null = null) {
    if (demand) this.lastChange = { work: workIn(demand), capped: demand.capped };
  }

  /** Whether there is news that no look has taken yet. */
  get hasNews(): boolean {
    return this.waiting;
  }

  /** Returns whether the entries hold news. */
  addEntries(entries: readonly Line[]): boolean {
    this.thread = [...this.thread, ...entries].slice(-THREAD_KEPT);
    const news = entries.some(isNews);
    this.waiting ||= news;
    return news;
  }

  /** Returns whether demand has really changed since it last did. */
  addReading(demand: Demand): boolean {
    const [before, work] = [this.lastChange, workIn(demand)];
    const enough = Math.max(REAL_CHANGE.proofs, REAL_CHANGE.share * before.work);
    if (Math.abs(work - before.work) < enough && demand.capped === before.capped) return false;
    this.lastChange = { work, capped: demand.capped };
    this.demandChanged = this.waiting = true;
    return true;
  }

  take(): Updates {
    const updates = { thread: this.thread, demand_changed: this.demandChanged };
    this.demandChanged = this.waiting = false;
    return updates;
  }
}
