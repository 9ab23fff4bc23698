import {
  clockStepped,
  dateOf,
  decide,
  Demand,
  EMPTY_FLEET,
  EVENTS,
  evolve,
  nothingObserved,
  inStepWith,
  observedAfter,
  rentalLabel,
  rfc3339,
  ruleFor,
  SECOND,
  signed,
  observeDemand,
  stamp,
} from '..';
import { IMAGE, offer, rental } from './samples';

export const NOON = Date.parse('2026-03-02T12:00:00Z');
export const PUBLIC_URL = 'https://drover.example.com';
export const REACHED = { gateway: 'ours' };
export const JOIN = { auth: 'join' };
export const OWN = { auth: 'own' };
export const LEGACY = { auth: 'none' };
export const own = (uuid) => ({ caller: { auth: 'instance', uuid }, uuid });

const STRICT_EVENTS = new Map(Object.entries(EVENTS).map(([type, data]) => [type, data.strict()]));

/** The controller without its I/O, and a clock that moves only when told to. */
export class Scenario {
  now = NOON;
  fleet = EMPTY_FLEET;
  observed = nothingObserved(NOON);
  events = [];
  /** What the marketplace would quote, by offer id. Any other offer is an ordinary one. */
  quotes = new Map();
  admission = { tokenless: true, join_key: 'ours' };
  /** What comes of a call to the public URL. Null if nobody makes one. */
  urlCheck = REACHED;
  private ids = 0;
  private keys = 0;

  constructor(settings = {}) {
    this.send('controller.create_fleet', { fleet_id: 'test' });
    this.configure({ image: IMAGE, max_dph: 10, ...settings });
  }

  /** Gives `{reply}` or `{refusal}`, with the names of the events that were recorded. */
  send(name, input = {}, whilePricing = () => undefined, quote?) {
    const command = ruleFor(name).schema.parse(input);
    const { fleet: before, now, observed } = this;
    const newId = () => `00000000-0000-4000-8000-${String(++this.ids).padStart(12, '0')}`;
    const context = { now, newId, observed, quote };
    const decision: Record<string, never> = decide(before, name, command, context);
    const question = decision.needs_quote;
    if (question) {
      whilePricing();
      const price = this.quotes.get(question.offer_id) ?? this.quote(question.offer_id);
      return this.send(name, input, whilePricing, { ...price, question });
    }
    const { reply, refusal } = decision;
    const events = signed(decision.events, input.by);
    for (const event of events) {
      STRICT_EVENTS.get(event.type).parse(event.data);
      this.events.push(stamp(event, now));
      this.fleet = evolve(this.fleet, this.events.at(-1));
    }
    this.observed = observedAfter(observed, name, command, { before, after: this.fleet, now });
    return { reply, refusal, recorded: events.map(({ type }) => type.split('.').at(-1)) };
  }

  quote(id, more = {}, in_filter = true) {
    const quote = { status: 'quoted', offer: offer(id, more), in_filter };
    this.quotes.set(id, quote);
    return quote;
  }

  configure = (patch) => this.send('operator.configure', { patch });
  key = () => `key-${++this.keys}`;
  instance = (uuid) => this.fleet.instances.get(uuid);
  stateOf = (uuid) => this.instance(uuid)?.state ?? (this.fleet.ended.has(uuid) ? 'ended' : null);
  alerts = () => [...this.fleet.alerts.keys()];
  killOf = (uuid) =>
    this.events.find(({ type, subject }) => subject === uuid && type.endsWith('.killed'))?.data;

  launch = (offer_id, more = {}) =>
    this.send('operator.launch', { offer_id, key: this.key(), ...more });

  agent = (verb, command) =>
    this.send(`agent.${verb}`, { reason: 'why', key: this.key(), ...command });

  /** A launch whose create call succeeded. Its vast id is its offer's id. */
  rented(offerId, more = {}) {
    const { uuid } = this.launch(offerId, more).reply;
    return this.create(uuid, { status: 'created', vast_id: offerId });
  }

  create(uuid, outcome?) {
    this.send('market.attempt', { uuid, attempt_id: 'only', token_sha256: 'hash' });
    if (outcome) this.send('market.created', { uuid, attempt_id: 'only', outcome });
    return uuid;
  }

  boot(uuid, rate = 65) {
    const label = `C.${this.instance(uuid).rental.vast_id}`;
    this.send('worker.register', { ...own(uuid), label });
    if (this.send('worker.bench_done', { ...own(uuid), rate }).reply.passed) {
      this.send('worker.running', own(uuid));
    }
    return uuid;
  }

  running = (offerId, rate = 65) => this.boot(this.rented(offerId), rate);

  /** A running worker that takes jobs, and that Drover did not launch. */
  joined(label, caller, more = {}) {
    const { uuid } = this.send('worker.register', {
      caller,
      label,
      mode: 'dispatch',
      ...more,
    }).reply;
    this.send('worker.bench_done', { caller, uuid, rate: 65 });
    this.send('worker.running', { caller, uuid });
    return uuid;
  }

  beat = (uuid, vitals = {}) =>
    this.send('worker.heartbeat', { ...own(uuid), vitals: { prover_up: true, ...vitals } });

  /** The marketplace's row for one of our launches. */
  row = (uuid, more = {}) =>
    rental(this.instance(uuid)?.rental?.vast_id, { label: rentalLabel('test', uuid), ...more });

  list = (...rentals) => this.send('market.listing', { started_at: this.now, rentals });
  lookUp = (vast_id, found = null) => this.send('market.look_up', { vast_id, rental: found });
  /** vast.ai's charge so far for a rental's day, by default today. */
  charge = (vast_id, usd, at = this.now, label = null) =>
    this.send('market.charges', { day: dateOf(at), charges: [{ vast_id, label, usd }] });

  demand(pending, more = {}) {
    const figures = { pending, observed_at: rfc3339(this.now), source: 'push', ...more };
    this.observed = observeDemand(this.observed, Demand.parse(figures), this.now);
  }

  /** Time passes with Drover up. `meanwhile` runs at every step, before the sweep. */
  pass(span, meanwhile = () => undefined) {
    const end = this.now + span;
    const step = (this.fleet.settings.heartbeat_timeout_s * SECOND) / 20;
    while (this.now < end) {
      this.now = Math.min(this.now + step, end);
      this.send('worker.listening', { gateway: 'ours', admission: this.admission });
      if (this.urlCheck) this.send('market.url_check', { url: PUBLIC_URL, ...this.urlCheck });
      meanwhile();
      this.send('controller.sweep');
    }
  }

  /** Time passes with Drover down, and it starts again. */
  outage(span) {
    this.now += span;
    this.observed = nothingObserved(this.now, this.fleet.stepped_ms);
  }

  /** The wall clock jumps, and the controller records it. */
  stepClock(by) {
    this.events.push(stamp(clockStepped(by), (this.now += by)));
    this.fleet = evolve(this.fleet, this.events.at(-1));
    this.observed = inStepWith(this.fleet, this.observed);
  }
}
