import type { Job, JobList, Kind, QueueFigures } from '@drover/dispatch';
import type {
  Caller,
  Finding,
  Instant,
  MarketState,
  Offer,
  Quote,
  Refusal,
  SettingsPatch,
  WorkerHealth,
} from '@drover/fleet';
import type { Requester } from './requester';
import { askHandler } from './nest-transport';

/** What the controller has observed, and the log does not hold. */
export interface ObservedView {
  /** The controller's time, and the sum of the clock's steps that all these times allow for. */
  now: Instant;
  stepped_ms: number;
  listening_since: Instant;
  market: MarketState;
  credit_usd: number | null;
  /** By uuid. */
  worker_health: Record<string, WorkerHealth>;
}

export type OfferList =
  | { status: 'listed'; offers: Offer[]; searched_at: Instant }
  | { status: 'unavailable' | 'unconfigured'; reason: string };

/** Which of the settings that a launch needs the provisioner has. */
export interface LaunchSetup {
  api_key: boolean;
  public_url: boolean;
}

/** A worker, and the secret that it chose for one job. */
export interface Borrower {
  caller: Caller;
  uuid: string;
  loan: string;
}

/** `reply` is the daemon's whole answer in base64. The others say why there is none. */
export interface JobResult {
  reply?: string;
  error?: string;
  lost?: string;
}

/** What the cluster's market proofs earned in a period, unpaid ones included, or why that is unknown. */
export type Earnings = { fil: number; proofs: number } | { unknown: string };

/** A tool of the agent's, with its arguments in JSON Schema. `acts` if it does more than read. */
interface ToolSpec {
  name: string;
  description: string;
  input_schema: Record<string, unknown>;
  acts: boolean;
}

/** What the planner would do now. */
interface Forecast {
  explanation: string;
  steps: string[];
}

/** Questions that are not for the controller's rules, named SERVICE.QUESTION: what is asked, and what is answered. */
interface QueryTypes {
  'controller.watch': [{ uuid?: string }, ObservedView];
  'provisioner.setup': [Record<string, never>, LaunchSetup];
  /** With `fresh`, vast.ai is asked even if a search has just shown the offer. */
  'provisioner.quote': [{ offer_id: number; disk_gb: number; fresh?: boolean }, Quote];
  /** With no filter, the one in the settings. */
  'provisioner.offers': [{ filter?: string }, OfferList];
  'provisioner.container_log': [{ vast_id: number }, { text: string | null }];
  'dispatcher.next': [
    Borrower & { wait_s: number },
    { job: { kind: Kind; timeout_s: number } | null } | { refusal: Refusal },
  ];
  /** The worker hung up before it had the answer to `next`. */
  'dispatcher.unheard': [Borrower, { ok: true }];
  'dispatcher.result': [Borrower & JobResult, { ok: true }];
  'dispatcher.jobs': [{ limit: number; state?: Job['state'] }, JobList];
  'dispatcher.figures': [Record<string, never>, QueueFigures];
  /** Why Curio tried a job again, if its history gives a cause other than the proof. */
  'demand.retry_cause': [{ request_id: string }, { cause: string | null }];
  'demand.earnings': [{ from: Instant; to: Instant }, Earnings];
  'agent.plan': [{ settings: SettingsPatch }, Forecast];
  'agent.tools': [Record<string, never>, { tools: ToolSpec[] }];
  /** For an operator's own assistant. `by` is the name of its token. */
  'agent.call_tool': [
    { name: string; arguments: unknown; by: string; may_act: boolean },
    { text: string; refused: boolean } | { refusal: Refusal },
  ];
  'agent.diagnose': [{ uuid: string }, { finding: Finding | null }];
}

type QueryName = keyof QueryTypes;
export type Question<N extends QueryName> = QueryTypes[N][0];
export type Answer<N extends QueryName> = QueryTypes[N][1];

export const querySubject = (name: QueryName): string => `query.${name}`;

export class Queries {
  constructor(private readonly requester: Requester) {}

  /** Throws `Unavailable` if the service is down. */
  async ask<N extends QueryName>(
    name: N,
    question: Question<N>,
    { timeoutMs = 30_000 } = {},
  ): Promise<Answer<N>> {
    const [service = name] = name.split('.');
    const message = { service, pattern: querySubject(name), data: question };
    return (await askHandler(this.requester, message, timeoutMs)) as Answer<N>;
  }
}
