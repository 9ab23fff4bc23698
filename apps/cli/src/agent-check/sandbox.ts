import type { Situation } from '@drover/planner';
import type { AgentCommand, FleetAccess, Traces } from '@drover/agent';
import type { OfferList, Outcome } from '@drover/bus';
import {
  decide,
  EMPTY_FLEET,
  evolve,
  nothingObserved,
  isInstanceEvent,
  observedAfter,
  ruleFor,
  observeDemand,
  stamp,
  type CommandInput,
  type CommandName,
  type Demand,
  type FleetEvent,
  type Instant,
  type Offer,
  type Quote,
  type Reply,
  type Observed,
} from '@drover/fleet';
import { createHash } from 'node:crypto';

/** A fleet in memory, decided by the controller's own rules. Nothing in it is real. */
export class Sandbox implements FleetAccess {
  fleet = EMPTY_FLEET;
  market: Offer[] = [];
  readonly events: FleetEvent[] = [];
  readonly readings: Demand[] = [];
  readonly logs = new Map<string, Traces['logs']>();
  /** What the agent asked for, whether it was allowed or not. */
  readonly asked: AgentCommand[] = [];
  private observed: Observed;
  private ids = 0;

  constructor(public now: Instant) {
    this.observed = nothingObserved(now);
    this.command('controller.create_fleet', { fleet_id: 'check' });
    this.command('market.listing', { started_at: now, rentals: [] });
  }

  command<N extends CommandName>(
    name: N,
    input: CommandInput<N>,
    quote?: Quote,
  ): Outcome<Reply<N>> {
    const command = ruleFor(name).schema.parse(input);
    const { fleet: before, now, observed } = this;
    const decision = decide(before, name, command, { now, observed, quote, newId: this.newId });
    if ('needs_quote' in decision) {
      return this.command(name, input, this.quote(decision.needs_quote.offer_id));
    }
    const events = decision.facts.map((fact) => stamp(fact, now));
    const seq = this.events.push(...events);
    this.fleet = events.reduce(evolve, before);
    // No provisioner lists here, so the one listing must not age.
    const market = { ...observed.market, listed_at: undefined };
    this.observed = observedAfter({ ...observed, market }, name, command, {
      before,
      after: this.fleet,
      now,
    });
    return 'reply' in decision
      ? { seq, ok: true, reply: decision.reply }
      : { seq, ok: false, refusal: decision.refusal };
  }

  read(demand: Demand): void {
    this.readings.push(demand);
    this.observed = observeDemand(this.observed, demand, this.now);
  }

  observe(): Promise<Situation> {
    const { market, worker_health, demand } = this.observed;
    const observed = { market, worker_health: worker_health.toObject() };
    return Promise.resolve({ now: this.now, fleet: this.fleet, observed, demand });
  }

  offers(): Promise<OfferList> {
    return Promise.resolve({ status: 'listed', offers: this.market, searched_at: this.now });
  }

  demandSince(since: Instant): Promise<Demand[]> {
    return Promise.resolve(this.readings.filter((one) => Date.parse(one.observed_at) >= since));
  }

  traces(uuid: string): Promise<Traces> {
    const events = this.events.filter(isInstanceEvent).filter(({ subject }) => subject === uuid);
    const logs = this.logs.get(uuid) ?? [];
    return Promise.resolve({ events, logs, heartbeats: [], rental: null, container_log: null });
  }

  send<N extends AgentCommand>(name: N, input: CommandInput<N>): Promise<Outcome<Reply<N>>> {
    this.asked.push(name);
    return Promise.resolve(this.command(name, input));
  }

  /** The same in every run, since a fleet lists its instances in an order that their uuids set. */
  private readonly newId = (): string =>
    createHash('sha256')
      .update(String(++this.ids))
      .digest('hex')
      .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

  private quote(offerId: number): Quote {
    const offer = this.market.find(({ id }) => id === offerId);
    return offer ? { status: 'quoted', offer, in_filter: true } : { status: 'gone' };
  }
}
