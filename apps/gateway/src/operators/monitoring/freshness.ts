import type { DemandView, Source } from '@drover/api';
import type { ObservedView } from '@drover/bus';
import {
  isStale,
  MINUTE,
  SECOND,
  takesWork,
  type Demand,
  type Instance,
  type Instant,
  type Settings,
} from '@drover/fleet';
import type { AgentStatus, Market } from '../sources/observations';
import { timeOrNull } from '../times';

const NO_READING = {
  pending: null,
  running: null,
  arrivals_per_hr: null,
  completions_per_hr: null,
  oldest_wait_s: null,
  upcoming: [],
  capped: false,
  observed_at: null,
  source: null,
};

export const demandView = (
  demand: Demand | null,
  settings: Settings,
  now: Instant,
): DemandView => ({
  ...(demand ?? NO_READING),
  stale: isStale(demand, settings.demand_stale_s, now),
});

interface Inputs {
  market: Market;
  observed: ObservedView | null;
  demand: Demand | null;
  agent: AgentStatus;
  instances: readonly Instance[];
  settings: Settings;
  now: Instant;
}

/** The age of each source of data. A listing is stale once a few have been missed. */
export function sourcesOf(heard: Inputs): Source[] {
  const { market, observed, demand, agent, instances, settings, now } = heard;
  const olderThan = (at: Instant | null, span: number) => at === null || now - at > span;
  const lastBeat = Object.values(observed?.worker_health ?? {}).reduce<Instant | null>(
    (latest, { heard_at }) => Math.max(latest ?? 0, heard_at),
    null,
  );
  const expectsBeats = instances.some((one) => takesWork(one) && one.reporting);
  return [
    {
      name: 'marketplace',
      at: timeOrNull(market.listed_at),
      stale: olderThan(market.listed_at, 3 * settings.monitor_interval_s * SECOND + MINUTE),
      problem: observed?.market.problem ?? null,
    },
    {
      name: 'demand',
      at: demand?.observed_at ?? null,
      stale: isStale(demand, settings.demand_stale_s, now),
      problem: demand?.warnings?.[0] ?? null,
    },
    {
      name: 'heartbeats',
      at: timeOrNull(lastBeat),
      stale: expectsBeats && olderThan(lastBeat, (settings.heartbeat_timeout_s * SECOND) / 2),
      problem: observed ? null : 'The controller does not answer.',
    },
    {
      name: 'agent',
      at: agent.lastRun?.started_at ?? null,
      stale: !agent.answers,
      problem: agent.answers ? (agent.lastRun?.failure ?? null) : 'The agent does not answer.',
    },
  ];
}
