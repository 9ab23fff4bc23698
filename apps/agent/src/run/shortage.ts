import type { Situation } from '@drover/planner';
import { isLive, SECOND, type Instant } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import { reportTrouble } from '../alerts';
import type { FleetAccess } from '../ports';
import { monotonicAt } from './monotonic';

/** One failed search is weather, as one failed listing is. */
const LISTINGS_OF_PATIENCE = 2;

/** Alerts when a launch is wanted and there is nothing to rent. An empty plan tells nobody. */
export class Shortage {
  private since: Instant | null = null;

  constructor(private readonly access: FleetAccess) {}

  async observed(situation: Situation, plan: Plan, searchFailed: boolean): Promise<void> {
    const [{ fleet }, now] = [situation, monotonicAt(situation)];
    const unmet = plan.wants_offers && plan.launches.length === 0;
    // A fleet at work that has no room for one more is only keeping to its budget.
    const isShort = unmet && (searchFailed || !fleet.instances.some(isLive));
    this.since = isShort ? (this.since ?? now) : null;
    const patience = LISTINGS_OF_PATIENCE * fleet.settings.monitor_interval_s * SECOND;
    if (this.since !== null && now - this.since < patience) return;

    const advice = searchFailed ? '' : ' Check offer_filter, max_dph and the bans.';
    await reportTrouble(this.access, fleet, 'no_offer', isShort ? plan.explanation + advice : null);
  }
}
