import {
  messageOf,
  type Answer,
  type LaunchSetup,
  type OfferList,
  type Question,
} from '@drover/bus';
import {
  instanceRenting,
  isLive,
  leastInetDown,
  machineProblem,
  MINUTE,
  agentOfferProblem,
  priceProblem,
  type Quote,
} from '@drover/fleet';
import type { OfferCache, Terms, Preferences } from '@drover/marketplace';
import type { Ports } from './ports';

/** The answers to the `provisioner.*` queries. None of them throws. */
export interface Queries {
  setup(): LaunchSetup;
  quote(question: Question<'provisioner.quote'>): Promise<Quote>;
  offers(question: Question<'provisioner.offers'>): Promise<OfferList>;
  containerLog(vastId: number): Promise<Answer<'provisioner.container_log'>>;
}

/** vast.ai allows ten searches a minute, and a quote is one. Past this many, they share a search. */
const SINGLE_QUOTES_A_MINUTE = 3;

export class MarketQueries implements Queries {
  private quotedAt: number[] = [];

  constructor(
    private readonly ports: Pick<Ports, 'marketplace' | 'replica' | 'now' | 'monotonic' | 'warn'>,
    private readonly cache: OfferCache,
    private readonly urlProblem: string | null,
  ) {}

  setup(): LaunchSetup {
    return { api_key: true, public_url: this.urlProblem === null };
  }

  async quote({ offer_id, disk_gb, fresh }: Question<'provisioner.quote'>): Promise<Quote> {
    if (this.urlProblem !== null) {
      const reason = `${this.urlProblem}, so a rented machine could not reach Drover.`;
      return { status: 'unconfigured', code: 'no_public_url', reason };
    }
    const terms = { ...(await this.terms()), disk_gb };
    const shared =
      !fresh &&
      (this.quoteFromCache(offer_id, terms) ?? (await this.quoteInBurst(offer_id, terms)));
    if (shared) return shared;
    const quote = await this.ports.marketplace.quote(offer_id, terms);
    if (quote.status === 'quoted') return quote;

    // vast.ai does not document a search by offer, and may ignore or reject that filter.
    await this.cache.offers(terms, this.preferences()).catch(() => undefined);
    const listed = this.quoteFromCache(offer_id, terms);
    // An older answer may stand for long, and would go on proposing it.
    if (!listed && quote.status === 'gone') this.cache.forget(offer_id);
    return listed ?? quote;
  }

  async offers({ filter }: Question<'provisioner.offers'>): Promise<OfferList> {
    const terms = await this.terms();
    try {
      const found = await this.cache.offers(
        { ...terms, filter: filter ?? terms.filter },
        this.preferences(),
      );
      const age = this.ports.monotonic() - found.searched_at;
      return { status: 'listed', ...found, searched_at: this.ports.now() - age };
    } catch (error) {
      return { status: 'unavailable', reason: messageOf(error) };
    }
  }

  async containerLog(vastId: number): Promise<Answer<'provisioner.container_log'>> {
    const { marketplace, replica, warn } = this.ports;
    // The owner's other instances are none of Drover's business.
    if (!instanceRenting(replica.fleet, vastId)) return { text: null };
    try {
      return { text: await marketplace.containerLog(vastId) };
    } catch (error) {
      // A killed instance's log goes with its rental, and the destroy call waits for nobody.
      const renter = instanceRenting(replica.fleet, vastId);
      if (renter && isLive(renter)) {
        warn(`Fetching the log of rental ${vastId} failed: ${messageOf(error)}`);
      }
      return { text: null };
    }
  }

  /** Null if quotes are few, or if a search of the whole market does not settle this one. */
  private async quoteInBurst(offerId: number, terms: Terms): Promise<Quote | null> {
    const now = this.ports.monotonic();
    this.quotedAt = [...this.quotedAt.filter((at) => now - at < MINUTE), now];
    if (this.quotedAt.length <= SINGLE_QUOTES_A_MINUTE) return null;
    await this.cache.offers(terms, this.preferences(), 'to_launch').catch(() => undefined);
    return this.cache.hasLost(terms, offerId)
      ? { status: 'gone' }
      : this.quoteFromCache(offerId, terms);
  }

  private quoteFromCache(offerId: number, terms: Terms): Quote | null {
    const offer = this.cache.fresh(terms).find(({ id }) => id === offerId);
    return offer ? { status: 'quoted', offer, in_filter: true } : null;
  }

  /** Whoever asks may have changed the settings a moment ago. */
  private async terms(): Promise<Terms> {
    const { replica } = this.ports;
    const { settings } = await replica.waitFor().catch(() => replica.fleet);
    const { offer_filter: filter, disk_gb } = settings;
    return { filter, disk_gb, least_inet_down: leastInetDown(settings) };
  }

  private preferences(): Preferences {
    const { fleet } = this.ports.replica;
    const now = this.ports.now();
    const known = [...fleet.machines.keys()].map(Number).filter(Number.isSafeInteger);
    return {
      excluded: known.filter((machine_id) => machineProblem(fleet, { machine_id }, now)),
      isEligible: (offer) => !priceProblem(fleet, offer) && !agentOfferProblem(fleet, offer, now),
    };
  }
}
