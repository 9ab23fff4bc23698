import { grow } from './actions/grow';
import { findReplacement, followReplacement, worthShoppingFor } from './actions/replace';
import { stopsForCaps, stopsForLongIdle } from './actions/safeguards';
import { shrink } from './actions/shrink';
import { stopsForHandover, withoutLeaving } from './actions/succeed';
import { describeFleet, explain } from './explain';
import type { PlanInput } from './input';
import { BLANK_MEMORY, type Memory } from './memory';
import type { Plan } from './output';
import { assess, type Situation } from './situation';
import { observeArrivals } from './sizing/arrivals';
import { probeCappedQueue } from './sizing/capped';
import { lookBack } from './sizing/hindsight';
import { sizeFleet, type Sizer } from './sizing/size';
import { EPSILON } from './units';

/** What to launch, take back and stop, and why. Production and the backtest both call this. */
export function plan(input: PlanInput): Plan {
  const situation = input.demand && assess(input, input.demand);
  const past = input.memory ?? BLANK_MEMORY;
  const arrivals = situation ? observeArrivals(past.arrivals, situation) : past.arrivals;
  const hindsight =
    situation && arrivals ? lookBack(past.hindsight, arrivals, situation) : past.hindsight;
  const memory = { ...past, arrivals, hindsight, surplus_since: null };

  const overCap = stopsForCaps(input);
  if (overCap[0]) return proposal({ stops: overCap }, overCap[0].reason, memory);

  if (!situation || !arrivals || !input.market_readable) {
    const stops = stopsForLongIdle(input);
    const unknown = situation ? 'the marketplace cannot be read' : 'the demand feed is stale';
    const why = `${unknown}, so nothing is launched and only workers idle for 2 h are stopped`;
    return proposal({ stops }, why, memory);
  }

  const capped = situation.demand.capped ? probeCappedQueue(past.probe, situation) : null;
  const size: Sizer = (fleet) => sizeFleet(arrivals, hindsight, capped, fleet);
  const remembered = { ...past, arrivals, hindsight, probe: capped?.probe ?? null };
  const chosen = resize(size, withoutLeaving(situation), remembered);
  const stops = stopsForHandover(chosen, situation);
  return stops[0] ? proposal({ stops }, stops[0].reason, chosen.memory) : chosen;
}

function resize(size: Sizer, situation: Situation, past: Memory): Plan {
  const { now, running, booting, projected } = situation;
  const sizing = size(situation);
  const why = `${sizing.why}; ${describeFleet(situation)}`;
  const { replacement, successor, stop } = followReplacement(past.replacement, situation);
  const memory: Memory = { ...past, replacement, surplus_since: null };

  if (sizing.add > EPSILON && projected < sizing.limit) {
    const { obstacle, ...growth } = grow(sizing, size, situation);
    return proposal(growth, obstacle ? `${why}, and ${obstacle}` : why, memory);
  }
  if (stop) return proposal({ stops: [stop] }, `${stop.reason}; ${why}`, memory);

  const fleet = running.concat(booting).filter((instance) => instance !== successor);
  const { stops, surplus_since } = shrink(sizing, fleet, past.surplus_since, situation);
  if (sizing.add > EPSILON) {
    const reached = `${why}, and the target allows no more`;
    return proposal({ stops }, reached, { ...memory, surplus_since });
  }
  if (surplus_since !== null) {
    const spare = `${why}, which is more than it needs`;
    return proposal({ stops }, spare, { ...memory, surplus_since });
  }

  const dearest = replacement ? undefined : worthShoppingFor(past.shopped_at, situation);
  if (!dearest) return proposal({}, why, memory);
  const launch = findReplacement(dearest, situation);
  if (!launch) return proposal({ wants_offers: true }, why, { ...memory, shopped_at: now });
  return proposal({ launches: [launch], wants_offers: true }, launch.reason, {
    ...memory,
    shopped_at: now,
    replacement: { uuid: dearest.uuid, by_machine: launch.machine_id, proposed_at: now },
  });
}

function proposal(chosen: Partial<Plan>, why: string, memory: Memory): Plan {
  const { launches = [], take_backs = [], stops = [], wants_offers = false } = chosen;
  const explanation = explain({ launches, take_backs, stops }, why);
  return { launches, take_backs, stops, explanation, wants_offers, memory };
}
