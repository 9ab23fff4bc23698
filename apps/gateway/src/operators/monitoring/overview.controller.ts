import type { DemandView, Overview, RequestOf } from '@drover/api';
import { Bus, FleetReplica, SUBJECTS } from '@drover/bus';
import {
  budgetOf,
  capacityOf,
  capPassed,
  DAY,
  isBid,
  isLive,
  isOutbid,
  proofsBetween,
  rfc3339,
  runningOut,
  spentBetween,
  spentUnder,
  State,
  sum,
  takesWork,
  tokensToday,
  type Fleet,
  type Instance,
  type Instant,
} from '@drover/fleet';
import type { ReadModel } from '@drover/read-model';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { perProof, wasBilled } from '../money/costs';
import { Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { demandView, sourcesOf } from './freshness';
import { setupSteps } from './setup-steps';

@Controller()
export class OverviewController {
  constructor(
    private readonly tables: Tables,
    private readonly observations: Observations,
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {}

  @Endpoint('demand')
  async demand(): Promise<DemandView> {
    const settings = await this.tables.read((model) => model.settings());
    return demandView(await this.observations.demand(), settings, Date.now());
  }

  @Endpoint('pushDemand')
  async pushDemand(figures: RequestOf<'pushDemand'>) {
    const reading = { ...figures, source: 'push' as const, observed_at: rfc3339(Date.now()) };
    await this.bus.demand.append(SUBJECTS.demand('push'), reading);
    return OK;
  }

  @Endpoint('overview')
  overview(): Promise<Overview> {
    return this.tables.read(async (model, seq) =>
      overviewOf(this.observations, await this.replica.waitFor(seq), model, seq),
    );
  }
}

export async function overviewOf(
  observations: Observations,
  fleet: Fleet,
  model: ReadModel,
  seq: number,
): Promise<Overview> {
  const [
    { settings, frozen, attached },
    instances,
    alerts,
    pending,
    market,
    observed,
    demand,
    agent,
    setup,
  ] = await Promise.all([
    model.overview(),
    model.instances
      .current({ endedSince: Date.now() - DAY })
      .then((current) => observations.withLatestResults(current)),
    model.openAlerts(),
    model.actions({ status: 'pending' }),
    observations.market(),
    observations.observed(),
    observations.demand(),
    observations.agent(),
    observations.launchSetup(),
  ]);
  const rateHistory = await model.rateHistory(instances.map(({ machine_id }) => machine_id));
  const now = Date.now();
  const budget = budgetView(fleet, now);
  const bids = instances.filter(isLive).filter(isBid);
  const outbid = bids.filter(isOutbid);
  const capacity = capacityOf(rateHistory, instances);
  const working = instances.filter(wasBilled).filter(takesWork);
  return {
    at: rfc3339(now),
    seq,
    mode: settings.mode,
    frozen,
    budget: { ...budget, credit_usd: observed?.credit_usd ?? null },
    usd_per_proof: perProof(
      sum(instances.map((instance) => spentBetween(instance, now - DAY, now))),
      // What own machines prove would make the rentals look cheaper than they are.
      sum(instances.filter(wasBilled).map((one) => proofsBetween(one, now - DAY, now))),
    ),
    usd_per_proof_at_capacity: perProof(
      sum(working.map(({ dph }) => dph)),
      capacityOf(rateHistory, working).capacity_proofs_hr,
    ),
    ...capacity,
    target_proofs_hr: settings.target_proofs_hr,
    states: countByState(instances.filter((one) => one.ended_at === null && !isOutbid(one))),
    bids: { winning: bids.length - outbid.length, outbid: outbid.length },
    open_alerts: alerts.filter(({ acked }) => !acked).length,
    pending_actions: pending.length,
    demand: demandView(demand, settings, now),
    sources: sourcesOf({ market, observed, demand, agent, instances, settings, now }),
    setup: setupSteps(settings, setup, demand, attached, observed?.market.key_rejected ?? false),
  };
}

/** By the controller's own rules, so that the page and a refusal never disagree. */
function budgetView(fleet: Fleet, now: Instant) {
  const { total_dph, dph_left, tightest, instances } = budgetOf(fleet, now);
  const { max_dph, max_daily_usd, max_monthly_usd, max_instances, max_daily_tokens } =
    fleet.settings;
  const out = runningOut(fleet, now);
  return {
    ...{ total_dph, max_dph, dph_left, tightest },
    spent_today_usd: spentUnder('max_daily_usd', fleet, now).usd,
    max_daily_usd,
    spent_month_usd: spentUnder('max_monthly_usd', fleet, now).usd,
    max_monthly_usd,
    runs_out: out && { cap: out.cap, at: rfc3339(out.at) },
    tokens_today: tokensToday(fleet, now),
    ...{ max_daily_tokens, instances, max_instances },
    breach: capPassed(fleet, now)?.message ?? null,
  };
}

const countByState = (instances: readonly Instance[]) =>
  Object.fromEntries(
    State.options.map((state) => [state, instances.filter((one) => one.state === state).length]),
  ) as Overview['states'];
