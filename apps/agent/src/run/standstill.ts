import { knownDemand, type Situation } from '@drover/planner';
import { HOUR, instancesWhere, sum, usd, type Instant } from '@drover/fleet';
import { reportTrouble } from '../alerts';
import type { FleetAccess } from '../ports';
import { monotonicAt } from './monotonic';

const PATIENCE = HOUR;
/** A sector that is stuck before its proof stays this near for ever, and keeps a worker for it. */
const IMMINENT_S = 1800;

/**
 * Alerts when work waits and no worker does any. The planner keeps such a fleet for the work, and
 * the controller kills a stalled worker only while others complete proofs, so it would bill for ever.
 */
export class Standstill {
  private since: Instant | null = null;

  constructor(private readonly access: FleetAccess) {}

  async observed(situation: Situation): Promise<void> {
    const [{ fleet, observed }, now] = [situation, monotonicAt(situation)];
    const demand = knownDemand(situation);
    if (!demand) return;
    const running = instancesWhere(fleet, ({ state }) => state === 'running');
    const allIdle = running.every(({ uuid }) => observed.worker_health[uuid]?.idle_since);
    const imminent = demand.upcoming.some(({ in_s, count }) => count > 0 && in_s <= IMMINENT_S);
    const undone =
      demand.pending > 0 ? allIdle || demand.completions_per_hr === 0 : imminent && allIdle;
    const stands = running.length > 0 && undone;
    this.since = stands ? (this.since ?? now) : null;
    if (this.since !== null && now - this.since < PATIENCE) return;

    const details =
      `They cost ${usd(sum(running.map(({ dph }) => dph)))} an hour. Read \`drover jobs\` and ` +
      'their logs, check that Curio is calling, and look for stuck sectors.';
    await reportTrouble(this.access, fleet, 'standstill', stands ? details : null);
  }
}
