import type { Outlook } from '../forecast/outlook';
import { BLANK_MEMORY, type Memory } from '../memory';
import { EPSILON, perHour } from '../numbers';
import { capacity, type Observation } from '../observe/observation';
import type { Sizing } from '../size/size';
import type { Choice } from './choice';
import { grow } from './grow';
import { stopsForOutbid } from './outbid';
import { findReplacement, followReplacement, worthShoppingFor } from './replace';
import { shrink } from './shrink';
import { stopsForCaps, stopsForHandover, stopsForLongIdle } from './stop';

/** Which machines to rent, and which workers to take back or stop, to reach that size. */
export function choose(sizing: Sizing): Choice {
  const { forecast } = sizing;
  const { budget, rejected_launches } = forecast;
  if (!forecast.market_readable || stopsForCaps(forecast).length > 0) {
    return chooseBlind({ ...forecast.observation, memory: forecast.memory });
  }

  const whole = resize(sizing);
  const stops = stopsForHandover(whole, forecast);
  if (stops[0]) return { ...whole, stops, why: stops[0].reason };
  if (rejected_launches === 0 || whole.launches.length === 0) return whole;
  // A rejected launch on the next machine of the list is the same question, asked again.
  const launches = Math.max(0, whole.launches.length - rejected_launches);
  const rest = resize({ ...sizing, forecast: { ...forecast, budget: { ...budget, launches } } });
  return {
    ...rest,
    remarks: ['What an operator rejected is left out for an hour.', ...rest.remarks],
  };
}

/** Only the stops that need neither demand nor the marketplace. */
export function chooseBlind(observation: Observation): Choice {
  const memory = { ...(observation.memory ?? BLANK_MEMORY), surplus_since: null };
  const overCap = stopsForCaps(observation);
  if (overCap[0]) return choice(observation, { stops: overCap, why: overCap[0].reason, memory });

  const unknown = observation.demand
    ? 'the marketplace cannot be read'
    : 'the demand feed is stale';
  const why = `${unknown}, so nothing is launched and only workers idle for 2 h are stopped`;
  return choice(observation, { stops: stopsForLongIdle(observation), why, memory });
}

function resize(sizing: Sizing): Choice {
  const { forecast } = sizing;
  const { now, running, booting, projected, capped, memory: past } = forecast;
  const why = `${sizing.why}; ${describeFleet(forecast)}`;
  const { replacement, successor, stop } = followReplacement(past.replacement, forecast);
  const chosen = (steps: Partial<Choice>, remembered?: Partial<Memory>) => {
    const probe = capped?.probe ?? null;
    const memory = { ...past, probe, replacement, surplus_since: null, ...remembered };
    return choice(forecast, { why, ...steps, memory });
  };

  if (sizing.add > EPSILON && projected < sizing.limit) {
    const { obstacle, ...growth } = grow(sizing);
    const short = obstacle ? `${why}, and ${obstacle}` : why;
    const [stopped] = growth.stops;
    return chosen({ ...growth, why: stopped ? `${stopped.reason}; ${short}` : short });
  }
  const useless = stopsForOutbid(sizing);
  if (useless[0]) {
    const { surplus_since } = past;
    return chosen({ stops: useless, why: `${useless[0].reason}; ${why}` }, { surplus_since });
  }
  if (stop) return chosen({ stops: [stop], why: `${stop.reason}; ${why}` });

  const fleet = running.concat(booting).filter((instance) => instance !== successor);
  const { stops, surplus_since } = shrink(sizing, fleet);
  if (sizing.add > EPSILON || surplus_since !== null) {
    const remark =
      sizing.add > EPSILON ? 'and the target allows no more' : 'which is more than it needs';
    return chosen({ stops, why: `${why}, ${remark}` }, { surplus_since });
  }

  const dearest = replacement ? undefined : worthShoppingFor(past.shopped_at, forecast);
  if (!dearest) return chosen({});
  const launch = findReplacement(dearest, sizing);
  if (!launch) return chosen({ wants_offers: true }, { shopped_at: now });
  const begun = { uuid: dearest.uuid, by_machine: launch.machine_id, proposed_at: now };
  return chosen(
    { launches: [launch], wants_offers: true, why: launch.reason },
    { shopped_at: now, replacement: begun },
  );
}

const choice = (
  { launch_block }: Observation,
  chosen: Partial<Choice> & Pick<Choice, 'why' | 'memory'>,
): Choice => ({
  launches: [],
  take_backs: [],
  raises: [],
  stops: [],
  wants_offers: false,
  ...chosen,
  remarks: [...(launch_block === null ? [] : [launch_block]), ...(chosen.remarks ?? [])],
});

function describeFleet({ running, booting, outbid, outside }: Outlook): string {
  const coming = (awaited: boolean, state: string) => {
    const some = booting.filter(({ awaits_approval = false }) => awaits_approval === awaited);
    return some.length > 0 ? ` and ${perHour(capacity(some))} ${state}` : '';
  };
  const lost = outbid.length > 0 ? ` and ${perHour(capacity(outbid))} outbid` : '';
  const later = coming(false, 'booting') + coming(true, 'awaiting approval') + lost;
  const others = outside > 0 ? `, beside ${perHour(outside)} from Curio's other provers` : '';
  return `the fleet has ${perHour(capacity(running) - outside)} running${later}${others}`;
}
