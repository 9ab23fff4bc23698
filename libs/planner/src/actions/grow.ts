import type { Budget } from '../input';
import { launchOf, rankOffers } from '../offers/rank';
import type { Launch, TakeBack } from '../output';
import type { Situation } from '../situation';
import type { Sizer, Sizing } from '../sizing/size';
import { EPSILON } from '../units';
import { dollars, perHour } from '../words';
import { dearestFirst } from './stop-order';

export interface Growth {
  launches: Launch[];
  take_backs: TakeBack[];
  wants_offers: boolean;
  /** Why less is added than is missing. */
  obstacle: string | null;
}

/** What forbids one more launch, if anything. */
export function launchObstacle(
  budget: Budget,
  projected: number,
  { ceiling, outside }: Situation,
): string | null {
  if (projected >= ceiling - EPSILON) {
    return `the target of ${perHour(ceiling - outside)} allows no more`;
  }
  if (budget.dph <= EPSILON) return 'the budget allows no more';
  if (budget.instances < 1) return 'max_instances allows no more';
  if ((budget.gpus ?? 1) < 1) return "Curio's open calls keep no more GPUs busy";
  return budget.launches < 1 ? 'the launch limit allows no more for now' : null;
}

/** A draining worker needs no boot, so it does more than its rate: size again after each. */
function takeBack(first: Sizing, size: Sizer, before: Situation) {
  const { budget, ceiling, instances } = before;
  // Over a cap, whatever is draining has to go.
  const overCap = budget.dph < -EPSILON || budget.instances < 0;
  const draining = instances
    .filter(({ state, can_take_back }) => state === 'draining' && can_take_back && !overCap)
    .sort((a, b) => dearestFirst(b, a));

  const take_backs: TakeBack[] = [];
  let [sizing, after] = [first, before];
  for (const worker of draining) {
    if (sizing.add <= EPSILON || after.projected >= ceiling - EPSILON) break;
    take_backs.push({ uuid: worker.uuid, reason: `${sizing.why}; this worker needs no boot` });
    const running = [...after.running, { ...worker, state: 'running' as const }];
    after = { ...after, running, projected: after.projected + worker.rate };
    sizing = size(after);
  }
  return { take_backs, sizing, after };
}

export function grow(first: Sizing, size: Sizer, situation: Situation): Growth {
  const { offers } = situation;
  const { take_backs, sizing, after } = takeBack(first, size, situation);
  const budget = { ...situation.budget };
  const wanted = after.projected + sizing.add - EPSILON;
  let { projected } = after;

  const wants_offers = projected < wanted && !launchObstacle(budget, projected, situation);
  const launches: Launch[] = [];
  const taken = new Set<number>();
  for (const candidate of wants_offers ? rankOffers(situation) : []) {
    if (projected >= wanted || launchObstacle(budget, projected, situation)) break;
    const { machine_id, dph_total, num_gpus } = candidate.offer;
    if (taken.has(machine_id) || dph_total > budget.dph + EPSILON / 1000) continue;
    launches.push(launchOf(candidate, sizing.why));
    taken.add(machine_id);
    projected += candidate.figures.expected_rate;
    budget.dph -= dph_total;
    budget.instances--;
    budget.launches--;
    budget.gpus &&= budget.gpus - num_gpus;
  }

  const noOffer = offers
    ? `no ${launches.length > 0 ? 'other ' : ''}suitable offer fits the ${dollars(budget.dph)}/h that is left`
    : 'offers are yet to be searched';
  const obstacle =
    projected < wanted ? (launchObstacle(budget, projected, situation) ?? noOffer) : null;
  return { launches, take_backs, wants_offers, obstacle };
}
