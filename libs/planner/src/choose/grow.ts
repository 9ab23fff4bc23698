import type { Outlook } from '../forecast/outlook';
import { dollars, EPSILON, perHour } from '../numbers';
import { NEW_BID, type Budget, type PlannerInstance } from '../observe/observation';
import { size, type Sizing } from '../size/size';
import type { Choice, Launch } from './choice';
import { bidsLeft, compareKinds } from './mix';
import { launchOf, rankOffers, trafficUsd, worthRenting, type Candidate } from './offers';
import { stopsForRoom, tooOftenLost } from './outbid';
import { dearestFirst } from './stop';

interface Growth extends Omit<Choice, 'why' | 'memory'> {
  /** Why less is added than is missing. */
  obstacle: string | null;
}

const isAtTarget = ({ projected, ceiling }: Outlook): boolean => projected >= ceiling - EPSILON;

/** What forbids one more launch, if anything. */
export function launchObstacle(outlook: Outlook): string | null {
  const { budget, ceiling, outside } = outlook;
  if (isAtTarget(outlook)) return `the target of ${perHour(ceiling - outside)} allows no more`;
  if (budget.dph <= EPSILON) return `${budget.cap ?? 'the budget'} allows no more`;
  if (budget.instances < 1) return 'max_instances allows no more';
  if ((budget.gpus ?? 1) < 1) return "Curio's open calls keep no more GPUs busy";
  return budget.launches < 1 ? 'the launch limit allows no more for now' : null;
}

/** What a worker adds depends on when it is ready and how sure it is, so each step is sized anew. */
function sizeWith(
  { forecast }: Sizing,
  worker: PlannerInstance,
  spent: Partial<Budget> = {},
): Sizing {
  const { budget, projected, outbid } = forecast;
  const list = worker.state === 'running' ? 'running' : 'booting';
  return size({
    ...forecast,
    [list]: [...forecast[list], worker],
    outbid: outbid.filter(({ uuid }) => uuid !== worker.uuid),
    projected: projected + worker.rate,
    budget: { ...budget, ...spent },
  });
}

const isShort = ({ add, forecast }: Sizing): boolean => add > EPSILON && !isAtTarget(forecast);

const mayLaunch = (sizing: Sizing): boolean => isShort(sizing) && !launchObstacle(sizing.forecast);

const fits = (dph: number, { budget }: Outlook): boolean => dph <= budget.dph + EPSILON / 1000;

/** What a launch takes of a day's or a month's money, as an hourly rate. */
const drawOf = ({ offer, dph }: Candidate, outlook: Outlook): number =>
  dph + trafficUsd(offer, outlook) / (outlook.budget.allowance?.hours ?? Infinity);

export const affords = (candidate: Candidate, outlook: Outlook): boolean =>
  fits(candidate.dph, outlook) &&
  drawOf(candidate, outlook) <= (outlook.budget.allowance?.dph ?? Infinity);

const lessAllowance = ({ allowance }: Budget, dph: number): Partial<Budget> =>
  allowance ? { allowance: { ...allowance, dph: allowance.dph - dph } } : {};

/** Draining and outbid workers come first, since they need no boot. */
function recover(first: Sizing) {
  const { budget, instances, outbid } = first.forecast;
  const steps: Pick<Growth, 'take_backs' | 'raises'> = { take_backs: [], raises: [] };
  // Over a cap, whatever is draining has to go.
  if (budget.dph < -EPSILON || budget.instances < 0) return { steps, sizing: first };
  const cheapestFirst = (some: readonly PlannerInstance[]) =>
    some.toSorted((a, b) => dearestFirst(b, a));

  let sizing = first;
  for (const worker of cheapestFirst(
    instances.filter((one) => one.state === 'draining' && one.can_take_back),
  )) {
    if (!isShort(sizing)) break;
    steps.take_backs.push({
      uuid: worker.uuid,
      reason: `${sizing.why}; this worker needs no boot`,
    });
    sizing = sizeWith(sizing, { ...worker, state: 'running' });
  }
  for (const worker of cheapestFirst(outbid.filter(({ held }) => !held))) {
    const [raise, { forecast }] = [worker.bid?.raise, sizing];
    if (!raise || !isShort(sizing) || (forecast.budget.gpus ?? 1) < 1) continue;
    if (!fits(raise.dph - worker.dph, forecast) || tooOftenLost(worker, raise.dph, forecast))
      continue;
    const reason = `${sizing.why}; at ${dollars(raise.dph)}/h this worker resumes with no second download`;
    steps.raises.push({ uuid: worker.uuid, bid: raise.bid, reason });
    const dph = forecast.budget.dph - raise.dph + worker.dph;
    sizing = sizeWith(
      sizing,
      { ...worker, state: 'booting' },
      { dph, ...lessAllowance(forecast.budget, raise.dph - worker.dph) },
    );
  }
  return { steps, sizing };
}

function sizeAfterLaunch(sizing: Sizing, candidate: Candidate): Sizing {
  const { offer, bid, dph, figures } = candidate;
  const { now, budget } = sizing.forecast;
  const worker: PlannerInstance = {
    ...{ uuid: `offer-${offer.id}`, state: 'booting', machine_id: offer.machine_id, dph },
    ...{
      rate: figures.expected_rate,
      since: now,
      idle_since: null,
      held: true,
      can_take_back: false,
    },
    bid: bid === undefined ? undefined : NEW_BID,
  };
  return sizeWith(sizing, worker, {
    dph: budget.dph - dph,
    ...lessAllowance(budget, drawOf(candidate, sizing.forecast)),
    instances: budget.instances - 1,
    launches: budget.launches - 1,
    bids: budget.bids - Number(bid !== undefined),
    gpus: budget.gpus && budget.gpus - offer.num_gpus,
  });
}

/** The best offers, until nothing is missing or nothing more may be launched. */
function rent(first: Sizing) {
  const ranked = rankOffers(first.forecast);
  let [sizing, candidates] = [first, worthRenting(ranked)];
  const launches: Launch[] = [];
  const whyNoBid = new Set<string>();
  while (mayLaunch(sizing)) {
    const { forecast, urgent } = sizing;
    const mayBid = bidsLeft(forecast) >= 1;
    candidates = candidates.filter((one) => affords(one, forecast) && (mayBid || !one.bid));
    // A bid is better than nothing, even for what cannot wait.
    const next = (urgent && candidates.find(({ bid }) => !bid)) || candidates[0];
    if (!next) break;
    if (!next.bid && ranked[0]?.bid) {
      if (urgent) whyNoBid.add('What cannot wait for a lost bid goes on demand.');
      else if (!mayBid) whyNoBid.add('More bids are made once some have lasted.');
    }
    launches.push(launchOf(next, first.why));
    candidates = candidates.filter(({ offer }) => offer.machine_id !== next.offer.machine_id);
    sizing = sizeAfterLaunch(sizing, next);
  }
  const remarks = launches.length > 0 ? [...compareKinds(ranked, first.forecast), ...whyNoBid] : [];
  return { launches, remarks, sizing };
}

export function grow(first: Sizing): Growth {
  const recovered = recover(first);
  const wants_offers = mayLaunch(recovered.sizing);
  const { launches, remarks, sizing } = rent(recovered.sizing);

  const { offers, budget } = sizing.forecast;
  const { priced_out } = sizing.forecast.observation;
  const noOffer = offers
    ? `no ${launches.length > 0 ? 'other ' : ''}suitable offer fits the ${dollars(budget.dph)}/h that ${budget.cap ?? 'the budget'} leaves`
    : 'offers are yet to be searched';
  const obstacle =
    sizing.add > EPSILON
      ? (launchObstacle(sizing.forecast) ?? (priced_out ? 'a cap allows no offer' : noOffer))
      : null;
  if (obstacle && priced_out) remarks.push(priced_out);

  const roomy = { ...first.forecast, budget: { ...budget, dph: Infinity, instances: Infinity } };
  const lacksOnlyRoom = sizing === first && !launchObstacle(roomy) && !(wants_offers && !offers);
  const stops = lacksOnlyRoom ? stopsForRoom(first) : [];
  return { ...recovered.steps, launches, stops, wants_offers, obstacle, remarks, priced_out };
}
