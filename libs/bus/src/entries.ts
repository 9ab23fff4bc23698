import type { Demand, Heartbeat, Instant, Listing } from '@drover/fleet';

/** THREAD, on `thread.notifier` and `thread.agent`. */
export interface ThreadEntry {
  time: string;
  /** `system` is the notifier's account of an event. */
  role: 'system' | 'operator' | 'agent';
  text: string;
  /** The name of the token whose request it tells of. */
  by?: string;
  /** The event that it describes. On the notifier's entries, this is its checkpoint. */
  event?: { seq: number; id: string; type: string; subject: string; actor: string };
  run_id?: string;
}

/** DEMAND, on `demand.curio`, `demand.dispatcher` and `demand.push`. */
export type DemandEntry = Demand;

/** TELEMETRY, on `telemetry.UUID`. */
export interface TelemetryEntry extends Heartbeat {
  time: string;
}

/** LOGS holds arrays of these, on `logs.instance.UUID` and `logs.service.NAME`. */
export interface LogLine {
  src: string;
  text: string;
  ts: Instant;
}

/** MARKET, on `market.listing`: the last whole listing of the account. */
export type MarketEntry = Listing;

/** RUNS, on `runs.ID`: one run of the agent. */
export interface AgentRun {
  id: string;
  started_at: string;
  duration_ms: number;
  trigger: string;
  decided_by: 'model' | 'planner';
  observation: string;
  /** `step` counts the model's answers: calls that share one were asked for together. */
  tool_calls: { name: string; arguments: unknown; result: string; step?: number }[];
  /** From what the run really did, whatever the model says of it. */
  verdict: 'acted' | 'proposed' | 'refused' | 'nothing';
  summary: string;
  /** Why the model's part failed, so that the planner took over. */
  failure: string | null;
  action_ids: number[];
  tokens: { input: number; output: number };
}

export const SUBJECTS = {
  instanceEvents: (uuid: string) => `fleet.instance.${uuid}.*`,
  thread: (writer: 'notifier' | 'agent' | '*') => `thread.${writer}`,
  demand: (source: Demand['source'] | '*') => `demand.${source}`,
  telemetry: (uuid: string) => `telemetry.${uuid}`,
  instanceLogs: (uuid: string) => `logs.instance.${uuid}`,
  serviceLogs: (service: string) => `logs.service.${service}`,
  run: (id: string) => `runs.${id}`,
  listing: 'market.listing',
  /** What the dispatcher has counted, and the log does not hold yet. */
  unreported: 'checkpoint.dispatcher.unreported',
  checkpoint: (service: string, name: string) => `checkpoint.${service}.${name}`,
};
