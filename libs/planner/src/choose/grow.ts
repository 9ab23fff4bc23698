import type { Outlook } from '../forecast/outlook';
import { dollars, EPSILON, perHour } from '../numbers';
import type { Budget } from '../observe/observation';
import { size, type Sizing } from '../size/size';
import type { Launch, TakeBack } from './choice';
import { launchOf, rankOffers } from './offers';
import { dearestFirst } from './stop';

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
  { ceiling, outside }: Outlook,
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
function takeBack(first: Sizing) {
  const { budget, ceiling, instances } = first.forecast;
  // Over a cap, whatever is draining has to go.
  const overCap = budget.dph < -EPSILON || budget.instances < 0;
  const draining = instances
    .filter(({ state, can_take_back }) => state === 'draining' && can_take_back && !overCap)
    .sort((a, b) => dearestFirst(b, a));

  const take_backs: TakeBack[] = [];
  let [sizing, after] = [first, first.forecast];
  for (const worker of draining) {
    if (sizing.add <= EPSILON || after.projected >= ceiling - EPSILON) break;
    take_backs.push({ uuid: worker.uuid, reason: `${sizing.why}; this worker needs no boot` });
    const running = [...after.running, { ...worker, state: 'running' as const }];
    after = { ...after, running, projected: after.projected + worker.rate };
    sizing = size(after);
  }
  return { take_backs, sizing, after };
}

export function grow(first: Sizing): Growth {
  const outlook = first.forecast;
  const { offers } = outlook;
  const { take_backs, sizing, after } = takeBack(first);
  const budget = { ...outlook.budget };
  const wanted = after.projected + sizing.add - EPSILON;
  let { projected } = after;

  const wants_offers = projected < wanted && !launchObstacle(budget, projected, outlook);
  const launches: Launch[] = [];
  const taken = new Set<number>();
  for (const candidate of wants_offers ? rankOffers(outlook) : []) {
    if (projected >= wanted || launchObstacle(budget, projected, outlook)) break;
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
    projected < wanted ? (launchObstacle(budget, projected, outlook) ?? noOffer) : null;
  return { launches, take_backs, wants_offers, obstacle };
}
