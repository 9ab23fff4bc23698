import type { Finding, Instant, MarketState, Offer, Pulse, Quote } from '@drover/fleet';
import type { Requester } from '../requester';
import { askHandler } from './ask-handler';

/** What the controller has perceived, and the log does not hold. */
export interface Watch {
  listening_since: Instant;
  market: MarketState;
  credit_usd: number | null;
  /** By uuid. */
  pulses: Record<string, Pulse>;
}

export type OfferList =
  | { status: 'listed'; offers: Offer[]; searched_at: Instant }
  | { status: 'unavailable' | 'unconfigured'; reason: string };

/** Which of the settings that a launch needs the provisioner has. */
export interface LaunchSetup {
  api_key: boolean;
  public_url: boolean;
}

/** Questions that change nothing, named SERVICE.QUESTION: what is asked, and what is answered. */
export interface QueryTypes {
  'controller.watch': [{ uuid?: string }, Watch];
  'provisioner.setup': [Record<string, never>, LaunchSetup];
  'provisioner.quote': [{ offer_id: number; disk_gb: number }, Quote];
  /** With no filter, the one in the settings. */
  'provisioner.offers': [{ filter?: string }, OfferList];
  'provisioner.container_log': [{ vast_id: number }, { text: string | null }];
  'agent.diagnose': [{ uuid: string }, { finding: Finding | null }];
}

export type QueryName = keyof QueryTypes;
export type Question<N extends QueryName> = QueryTypes[N][0];
export type Answer<N extends QueryName> = QueryTypes[N][1];

export const querySubject = (name: QueryName): string => `query.${name}`;

export class Queries {
  constructor(private readonly requester: Requester) {}

  /** Throws `Unavailable` if the service is away. */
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
