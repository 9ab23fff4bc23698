import { MINUTE, SECOND, shiftTimes, type Fleet, type Offer } from '@drover/fleet';
import { memoryAfter, plan, type Memory, type Plan, type Situation } from '@drover/planner';
import { monotonicAt } from '../clock';
import type { FleetAccess } from '../ports';

/** The planner looks back over this many objectives. */
const OBJECTIVES_RECALLED = 3;
/** A cached search goes on showing an offer that has gone. */
const AVOID_FOR = 15 * MINUTE;

export const isEmpty = ({ launches, take_backs, raises, stops }: Plan): boolean =>
  launches.length + take_backs.length + raises.length + stops.length === 0;

/** Offers come and go by the minute. Two plans that differ only in those are the same proposal. */
export function shapeOf(
  { launches, take_backs, raises, stops }: Plan,
  { settings }: Fleet,
): string {
  const uuids = (steps: { uuid: string }[]) => steps.map(({ uuid }) => uuid).sort();
  return JSON.stringify([
    settings.mode,
    launches.length,
    uuids([...take_backs, ...raises]),
    uuids(stops),
  ]);
}

/** Asks the planner, and keeps what it remembers from one plan to the next. */
export class Proposer {
  private readonly avoided = new Map<number, number>();
  /** Of the latest search. */
  searchFailed = false;

  private constructor(
    private readonly access: FleetAccess,
    /** By `monotonicAt`. */
    public memory: Memory | null,
  ) {}

  /** Shows the planner the readings that it has missed. */
  static async resume(
    access: FleetAccess,
    situation: Situation,
    saved: Memory | null,
  ): Promise<Proposer> {
    const horizon =
      situation.now - OBJECTIVES_RECALLED * situation.fleet.settings.wait_slo_s * SECOND;
    const { stepped_ms } = situation.fleet;
    const memory = shiftTimes(saved, stepped_ms);
    const missed = await access.demandSince(Math.max(horizon, memory?.arrivals?.seen_at ?? 0));
    return new Proposer(access, shiftTimes(memoryAfter(situation, missed, memory), -stepped_ms));
  }

  /** Until the plan is given to `remember`, asking again gives the same answer. */
  async propose(situation: Situation): Promise<Plan> {
    const first = this.plan(situation, null);
    if (!first.wants_offers) return withoutAwaited(first, situation.fleet);
    const listed = await this.access.offers(situation.fleet.settings.offer_filter);
    this.searchFailed = listed.status !== 'listed';
    if (listed.status !== 'listed') {
      const explanation = `${first.explanation} The search failed: ${listed.reason}`;
      return withoutAwaited({ ...first, explanation }, situation.fleet);
    }
    const offers = this.stillOffered(listed.offers, situation);
    return withoutAwaited(this.plan(situation, offers), situation.fleet);
  }

  remember(plan: Plan): void {
    this.memory = plan.memory;
  }

  avoid(offerId: number, situation: Situation): void {
    this.avoided.set(offerId, monotonicAt(situation) + AVOID_FOR);
  }

  stillOffered(offers: readonly Offer[], situation: Situation): Offer[] {
    const now = monotonicAt(situation);
    for (const [id, until] of this.avoided) if (until <= now) this.avoided.delete(id);
    return offers.filter(({ id }) => !this.avoided.has(id));
  }

  private plan(situation: Situation, offers: Offer[] | null): Plan {
    const { stepped_ms } = situation.fleet;
    const planned = plan({ ...situation, offers, memory: shiftTimes(this.memory, stepped_ms) });
    return { ...planned, memory: shiftTimes(planned.memory, -stepped_ms) };
  }
}

/** A stop or a raise that awaits approval has been asked for already. */
function withoutAwaited(plan: Plan, fleet: Fleet): Plan {
  const awaited = fleet.actions.filter(({ status }) => status === 'pending');
  const isNew = ({ uuid }: { uuid: string }) => !awaited.some((action) => action.uuid === uuid);
  return { ...plan, raises: plan.raises.filter(isNew), stops: plan.stops.filter(isNew) };
}
