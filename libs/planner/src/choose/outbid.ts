// When a worker that is outbid is of no more use. Until then its disk is cheap beside a boot.
import { SECOND } from '@drover/fleet';
import { workingDph } from '../forecast/odds';
import type { Outlook } from '../forecast/outlook';
import { dollars, EPSILON, perHour, sumOf } from '../numbers';
import type { PlannerInstance } from '../observe/observation';
import { meetsDeadlines } from '../size/deadlines';
import type { Sizing } from '../size/size';
import { lastingRate } from '../size/supply';
import type { Stop } from './choice';
import { NOMINAL_STAY } from './offers';
import { stopOrder } from './stop';

/** It costs so little that it is kept until the rest do this many times what is worth keeping. */
const AMPLE = 4;

/** Why work on this bid costs more than on a new on-demand worker, at this price, or null. */
export function tooOftenLost(
  worker: PlannerInstance,
  dph: number,
  outlook: Outlook,
): string | null {
  if (!worker.bid) return null;
  const { disk_dph, on_demand_dph } = worker.bid;
  const asBid = workingDph(outlook.odds, { dph, disk_dph });
  const onDemand = on_demand_dph * (1 + outlook.boot_worth / NOMINAL_STAY);
  if (asBid <= onDemand) return null;
  return `bids are lost so often that an hour's work on it costs ${dollars(asBid)}, and ${dollars(onDemand)} on demand`;
}

export function stopsForOutbid({ forecast, keep, floor }: Sizing): Stop[] {
  const { now, settings, running, booting, outbid, backlog } = forecast;
  const grace = settings.scale_down_after_s * SECOND;
  const due = stopOrder(outbid).filter(({ bid }) => now - (bid?.outbid_at ?? now) >= grace);
  if (due.length === 0) return [];

  let fleet = running.concat(booting, outbid);
  let total = sumOf(fleet, (worker) => lastingRate(worker, forecast));
  const stops: Stop[] = [];
  // One that is yet to finish its boot has the least to lose.
  for (const worker of due.sort((a, b) => Number(a.bid?.booted) - Number(b.bid?.booted))) {
    const others = () => fleet.filter((other) => other !== worker);
    const rest = Math.max(0, total - lastingRate(worker, forecast));
    const isSpare =
      rest + EPSILON >= Math.max(AMPLE * keep, floor) &&
      meetsDeadlines(backlog, others(), forecast);
    const why = isSpare
      ? `${perHour(rest)} is ample without it`
      : tooOftenLost(worker, worker.dph, forecast);
    if (why === null) continue;
    stops.push({ uuid: worker.uuid, cause: 'outbid', reason: `it is outbid, and ${why}` });
    [fleet, total] = [others(), rest];
  }
  return stops;
}

/** Outbid workers keep their place in the budget, so they go when a launch needs it. */
export function stopsForRoom({ forecast, add }: Sizing): Stop[] {
  const { budget, outbid, typical_rate, instances } = forecast;
  const isInTheWay = ({ dph }: PlannerInstance) => budget.instances < 1 || budget.dph < dph;
  // What is on its way out makes room already.
  const draining = instances.filter(({ state }) => state === 'draining');
  const wanted = Math.ceil(add / typical_rate) - draining.length - (budget.ending?.instances ?? 0);
  const reason = 'it is outbid, and its place in the budget is needed';
  return stopOrder(outbid.filter(isInTheWay))
    .slice(0, Math.max(0, wanted))
    .map(({ uuid }) => ({ uuid, cause: 'outbid', reason }));
}
