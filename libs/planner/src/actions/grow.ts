import type { Budget } from '../input';
import { launchOf, rankOffers } from '../offers/rank';
import type { Launch, TakeBack } from '../output';
import type { Situation } from '../situation';
import type { Sizing } from '../sizing/size';
import { EPSILON } from '../units';
import { dollars, perHour } from '../words';

export interface Growth {
  launches: Launch[];
  take_backs: TakeBack[];
  wants_offers: boolean;
  /** Why less is added than is missing. */
  obstacle: string | null;
}

/** What forbids one more launch, if anything. */
export function launchObstacle(budget: Budget, projected: number, ceiling: number): string | null {
  if (projected >= ceiling - EPSILON) return `the target of ${perHour(ceiling)} allows no more`;
  if (budget.dph <= EPSILON) return 'the budget allows no more';
  if (budget.instances < 1) return 'max_instances allows no more';
  return budget.launches < 1 ? 'the launch limit allows no more for now' : null;
}

export function grow({ add, why }: Sizing, situation: Situation): Growth {
  const { ceiling, instances, offers } = situation;
  const budget = { ...situation.budget };
  const wanted = situation.projected + add - EPSILON;
  let { projected } = situation;

  const take_backs: TakeBack[] = [];
  const draining = instances
    .filter(({ state, can_take_back }) => state === 'draining' && can_take_back)
    .sort((a, b) => a.dph * b.rate - b.dph * a.rate);
  // Over a cap, whatever is draining has to go.
  for (const { uuid, rate } of budget.dph < -EPSILON || budget.instances < 0 ? [] : draining) {
    if (projected >= Math.min(wanted, ceiling - EPSILON)) break;
    take_backs.push({ uuid, reason: `${why}; this worker needs no boot` });
    projected += rate;
  }

  const wants_offers = projected < wanted && !launchObstacle(budget, projected, ceiling);
  const launches: Launch[] = [];
  const taken = new Set<number>();
  for (const candidate of wants_offers ? rankOffers(situation) : []) {
    if (projected >= wanted || launchObstacle(budget, projected, ceiling)) break;
    const { machine_id, dph_total } = candidate.offer;
    if (taken.has(machine_id) || dph_total > budget.dph + EPSILON / 1000) continue;
    launches.push(launchOf(candidate, why));
    taken.add(machine_id);
    projected += candidate.figures.expected_rate;
    budget.dph -= dph_total;
    budget.instances--;
    budget.launches--;
  }

  const noOffer = offers
    ? `no ${launches.length > 0 ? 'other ' : ''}suitable offer fits the ${dollars(budget.dph)}/h that is left`
    : 'offers are yet to be searched';
  const obstacle =
    projected < wanted ? (launchObstacle(budget, projected, ceiling) ?? noOffer) : null;
  return { launches, take_backs, wants_offers, obstacle };
}
