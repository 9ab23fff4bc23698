import type { PlanInput } from './input';
import { estimateOffer } from './offers/estimate';
import { typicalBoot } from './offers/experience';
import type { Plan } from './output';
import { EPSILON, HOUR, SECOND, sum } from './units';
import { counted, dollars, perHour } from './words';

export function plan(input: PlanInput): Plan {
  const { now, settings, demand, instances } = input;
  const quiet = demand !== null && demand.pending + demand.running === 0;
  const empty_since = quiet ? (input.memory?.queue?.empty_since ?? now) : null;
  const result: Plan = {
    launches: [],
    take_backs: [],
    stops: [],
    explanation: 'Demand or the marketplace is unknown, so nothing changes.',
    wants_offers: false,
    memory: { queue: { at: now, empty_since } },
  };
  if (!demand || !input.market_readable) return result;

  const objective = settings.wait_slo_s * SECOND;
  const window = Math.max(objective - typicalBoot(input.measured, objective), objective / 4);
  const needed = Math.min(settings.target_proofs_hr, (demand.pending * HOUR) / window);
  const wanted = Math.max(settings.min_proofs_hr, needed);
  const active = instances.filter(({ state }) => state !== 'draining');
  let projected = sum(active, ({ rate }) => rate);
  const reason = `${counted(demand.pending, 'proof')} waiting need ${perHour(wanted)}`;
  result.explanation = `${reason}, and ${perHour(projected)} run or boot.`;

  for (const { uuid, rate, can_take_back } of instances) {
    if (!can_take_back || projected >= wanted || input.budget.dph < 0) continue;
    result.take_backs.push({ uuid, reason });
    projected += rate;
  }

  let { dph } = input.budget;
  const room = Math.min(input.budget.instances, input.budget.launches);
  result.wants_offers = projected < wanted && dph > 0 && room > 0;
  const taken = new Set(instances.map(({ machine_id }) => machine_id));
  const ranked = (input.offers ?? [])
    .map((offer) => ({ offer, ...estimateOffer(offer, input) }))
    .sort((a, b) => a.score - b.score);
  for (const { offer, unfit, expected_rate, usd_per_proof } of ranked) {
    if (projected >= wanted || result.launches.length >= room) break;
    if (unfit || taken.has(offer.machine_id) || offer.dph_total > dph + EPSILON) continue;
    taken.add(offer.machine_id);
    dph -= offer.dph_total;
    projected += expected_rate;
    result.launches.push({
      offer_id: offer.id,
      machine_id: offer.machine_id,
      dph: offer.dph_total,
      expected_rate,
      usd_per_proof,
      reason: `${reason}; ${dollars(usd_per_proof)} a proof`,
    });
  }

  if (empty_since === null || now - empty_since < settings.scale_down_after_s * SECOND)
    return result;
  for (const { uuid, rate, held } of active) {
    if (held || projected - rate < wanted) continue;
    result.stops.push({ uuid, cause: 'surplus', reason: 'The queue is empty' });
    projected -= rate;
  }
  return result;
}
