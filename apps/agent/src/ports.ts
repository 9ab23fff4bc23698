import type { AgentRun, LogLine, OfferList, Outcome, TelemetryEntry } from '@drover/bus';
import type {
  CommandInput,
  CommandName,
  Demand,
  InstanceEvent,
  Instant,
  Rental,
  Reply,
} from '@drover/fleet';
import type { Memory, Situation } from '@drover/planner';

/** The only commands that the agent can send. */
export type AgentCommand = Extract<
  CommandName,
  `agent.${string}` | 'service.alert' | 'service.clear_alert'
>;

/** What is known of one instance. All but the events are its host's own word. */
export interface Traces {
  events: InstanceEvent[];
  heartbeats: TelemetryEntry[];
  logs: LogLine[];
  rental: Rental | null;
  container_log: string | null;
}

/** The fleet as the agent reaches it: over NATS in service, in memory in `drover agent check`. */
export interface FleetAccess {
  observe(): Promise<Situation>;
  /** By default, with the fleet's filter. */
  offers(filter?: string): Promise<OfferList>;
  demandSince(since: Instant): Promise<Demand[]>;
  traces(uuid: string): Promise<Traces>;
  send<N extends AgentCommand>(name: N, command: CommandInput<N>): Promise<Outcome<Reply<N>>>;
}

/** How far the agent has come. It is saved after every run. */
export interface Progress {
  /** Chosen ahead, so that after a crash the log shows what that run had done. */
  next_run_id: string;
  /** The last thread entry that it has dealt with. */
  read_seq: number;
  /** The id of the last operator's message that it has answered, and that it is answering. */
  answered: number;
  answering: number;
  /** Whether the model has been called in that run. */
  thinking: boolean;
  /** The proposals that have been put forward and not carried out, by their shape. */
  raised: Record<string, Instant>;
  /** Runs in a row in which the model left the planner's proposal undone. */
  undone_runs: number;
  memory: Memory | null;
}

/** What the agent keeps across restarts. */
export interface Store {
  progress(): Promise<Progress | null>;
  saveProgress(progress: Progress): Promise<void>;
  run(id: string): Promise<AgentRun | null>;
  saveRun(run: AgentRun): Promise<void>;
  /** Adds to the thread, unless this run has spoken already. */
  say(runId: string, text: string): Promise<void>;
}
