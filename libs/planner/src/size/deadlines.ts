import { HOUR, type Instant } from '@drover/fleet';
import type { Backlog } from '../forecast/arrivals';
import type { Outlook } from '../forecast/outlook';
import type { Batch } from '../memory';
import { EPSILON } from '../numbers';
import { capacity, type PlannerInstance } from '../observe/observation';

/**
 * A launch has from the end of its boot until a proof's deadline to help. With less than this
 * share of that time left, a whole boot would rescue few proofs, and they are let run late.
 */
const LEAST_USEFUL_WINDOW = 0.25;

const windowMargin = ({ patience, boot }: Outlook): number =>
  LEAST_USEFUL_WINDOW * (patience - boot);

/** The proofs per hour to launch now, so that every proof that can still be on time is. */
export function rateToLaunch(backlog: Backlog, outlook: Outlook): number {
  const { now, boot, running, booting, boot_success } = outlook;
  const fleet = running.concat(booting);
  return shortfall(backlog, fleet, outlook, now + boot, windowMargin(outlook)) / boot_success;
}

/** Whether these workers alone start every proof on time that is not late already. */
export const meetsDeadlines = (
  backlog: Backlog,
  fleet: readonly PlannerInstance[],
  outlook: Outlook,
): boolean => shortfall(backlog, fleet, outlook, outlook.now, 0) === 0;

/** The last safe moment to launch, if one worker is to do it all. */
export function latestLaunch({ queued, upcoming }: Backlog, outlook: Outlook): Instant {
  const { patience, boot, typical_rate } = outlook;
  let work = 0;
  let latestStart = Infinity;
  for (const { at, count } of [...queued, ...upcoming]) {
    work += count;
    latestStart = Math.min(latestStart, at + patience - (work * HOUR) / typical_rate);
  }
  return latestStart - boot - windowMargin(outlook);
}

/** The rate that is missing, if it joins the fleet at `joins`. */
function shortfall(
  { queued, upcoming }: Backlog,
  fleet: readonly PlannerInstance[],
  outlook: Outlook,
  joins: Instant,
  leastWindow: number,
): number {
  const { now, patience, boot, boot_success } = outlook;
  // A boot that is overdue is expected to take as much longer again.
  const readyAt = (since: Instant) => Math.max(since + boot, 2 * now - since - boot);
  const coming = fleet
    .filter(({ state }) => state === 'booting')
    .map(({ since, rate }) => ({ ready: readyAt(since), rate: rate * boot_success }))
    .sort((a, b) => a.ready - b.ready);
  const atWork = capacity(fleet.filter(({ state }) => state !== 'booting'));
  const supply = [{ ready: now, rate: atWork }, ...coming];

  const from = (start: Instant, batches: readonly Batch[]): number => {
    let [work, rate, lost, joined, worst] = [0, 0, 0, 0, 0];
    for (const { at, count } of batches) {
      work += count;
      const deadline = at + patience;
      for (let next = supply[joined]; next && next.ready < deadline; next = supply[++joined]) {
        rate += next.rate;
        lost += next.rate * Math.max(0, next.ready - start);
      }
      const missing = work - (rate * (deadline - start) - lost) / HOUR;
      const window = deadline - Math.max(joins, start);
      if (missing > EPSILON && window > leastWindow) {
        worst = Math.max(worst, (missing * HOUR) / window);
      }
    }
    return worst;
  };

  // The empty batch stands for the next arrival, which waits behind even the proofs that are late.
  const overall = from(now, [...queued, { at: now, count: 0 }, ...upcoming]);
  // Time that the fleet idles before a batch arrives does nothing for that batch.
  return Math.max(overall, ...upcoming.map(({ at }, index) => from(at, upcoming.slice(index))));
}
