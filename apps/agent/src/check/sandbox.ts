import type { AgentRun, OfferList, Outcome } from '@drover/bus';
import {
  decide,
  Demand,
  EMPTY_FLEET,
  evolve,
  HOUR,
  isInstanceEvent,
  nothingObserved,
  observedAfter,
  observeDemand,
  Offer,
  rfc3339,
  ruleFor,
  stamp,
  type Caller,
  type CommandInput,
  type CommandName,
  type DemandFigures,
  type FleetEvent,
  type Instant,
  type Observed,
  type Quote,
  type Reply,
  type SettingsPatch,
} from '@drover/fleet';
import type { Situation } from '@drover/planner';
import { createHash, randomUUID } from 'node:crypto';
import type { AgentCommand, FleetAccess, Progress, Store, Traces } from '../ports';

/** What every worker here does in an hour. */
export const RATE = 65;
const OFFERS = 30;

const UNSAID = Object.fromEntries(Object.keys(Offer.shape).map((field) => [field, null]));

/** Offer 1 is on machine 1001, and so on, each a little dearer than the one before. */
export const offerNumbered = (id: number): Offer =>
  Offer.parse({
    ...UNSAID,
    ...{ id, machine_id: 1000 + id, gpu_name: 'RTX 5090', num_gpus: 1 },
    ...{ dph_base: 0.4, dph_total: 0.45 + id / 1000, storage_cost: 0.15, inet_down: 1000 },
  });

/** Takes a pretend worker through its whole boot at once, and returns its uuid. */
export type BootWorker = (
  worker: { label: string; caller: Caller; proofs_hr: number; now: Instant },
  send: (name: CommandName, command: object) => Outcome<unknown>,
) => string;

/** A fleet in memory, decided by the controller's own rules. Nothing in it is real. */
export class Sandbox implements FleetAccess {
  fleet = EMPTY_FLEET;
  market = Array.from({ length: OFFERS }, (_, index) => offerNumbered(index + 1));
  readonly events: FleetEvent[] = [];
  readonly readings: Demand[] = [];
  readonly logs = new Map<string, Traces['logs']>();
  /** What the agent asked for, whether it was allowed or not. */
  readonly asked: AgentCommand[] = [];
  /** The ids of offers that a search still shows, and that somebody else has rented. */
  readonly gone = new Set<number>();
  /** How many of the agent's requests the rules have refused. */
  refused = 0;
  private observed: Observed;
  private ids = 0;

  constructor(
    public now: Instant,
    private readonly bootWorker: BootWorker,
    settings: SettingsPatch = {},
  ) {
    this.observed = nothingObserved(now);
    this.command('controller.create_fleet', { fleet_id: 'check' });
    this.command('market.listing', { started_at: now, rentals: [] });
    const usual = { mode: 'auto', image: 'example/worker', max_dph: 10, min_rate: 60 } as const;
    this.configure({ ...usual, target_proofs_hr: 500, ...settings });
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
    const events = decision.events.map((event) => stamp(event, now));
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
    const outcome = this.command(name, input);
    if (!outcome.ok) this.refused++;
    return Promise.resolve(outcome);
  }

  /** Sends a command that must be accepted. */
  must<N extends CommandName>(name: N, input: CommandInput<N>): Reply<N> {
    const outcome = this.command(name, input);
    if (!outcome.ok) throw new Error(`${name} was refused: ${outcome.refusal.message}`);
    return outcome.reply;
  }

  configure(patch: SettingsPatch): void {
    this.must('operator.configure', { patch });
  }

  instruct(text: string): void {
    this.must('operator.instruct', { text, key: randomUUID() });
  }

  demand(pending: number, figures: Partial<DemandFigures> = {}): void {
    const observed_at = rfc3339(this.now);
    this.read(Demand.parse({ pending, ...figures, observed_at, source: 'push' }));
  }

  /** Rents the dearest offers that are free, so that the best ones are left to the agent. */
  booting(count: number): string[] {
    const taken = new Set(this.fleet.instances.valueSeq().map(({ launch }) => launch?.offer.id));
    const free = this.market.filter(({ id }) => !taken.has(id));
    return free.slice(free.length - count).map(({ id }) => {
      const { uuid } = this.must('operator.launch', { offer_id: id, key: randomUUID() });
      return this.rent(uuid);
    });
  }

  /** Workers whose boot has just taken an hour. */
  running(count: number): string[] {
    const workers = this.booting(count);
    this.now += HOUR;
    return workers.map((uuid) => this.boot(uuid));
  }

  rent(uuid: string): string {
    const attempt = { uuid, attempt_id: 'only' };
    this.must('market.attempt', attempt);
    const outcome = { status: 'created', vast_id: this.events.length } as const;
    this.must('market.created', { ...attempt, outcome });
    return uuid;
  }

  boot(uuid: string): string {
    return this.start({ auth: 'instance', uuid }, 'worker');
  }

  /** A worker that somebody started by hand, with a label of their choosing. */
  join(label: string): string {
    return this.start({ auth: 'join' }, label);
  }

  beat(uuid: string, busy: boolean): void {
    const caller = { auth: 'instance', uuid } as const;
    this.must('worker.heartbeat', { caller, uuid, vitals: { prover_up: true, busy } });
  }

  private start(caller: Caller, label: string): string {
    const worker = { label, caller, proofs_hr: RATE, now: this.now };
    return this.bootWorker(worker, (name, command) => this.command(name, command));
  }

  /** The same in every run, since a fleet lists its instances in an order that their uuids set. */
  private readonly newId = (): string =>
    createHash('sha256')
      .update(String(++this.ids))
      .digest('hex')
      .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

  private quote(offerId: number): Quote {
    const offer = this.market.find(({ id }) => id === offerId && !this.gone.has(id));
    return offer ? { status: 'quoted', offer, in_filter: true } : { status: 'gone' };
  }
}

/** The agent's records, in memory. */
export class MemoryStore implements Store {
  readonly runs = new Map<string, AgentRun>();
  /** By the id of the run that spoke. */
  readonly said = new Map<string, string>();

  private saved: Progress | null = null;

  progress(): Promise<Progress | null> {
    return Promise.resolve(this.saved);
  }

  saveProgress(progress: Progress): Promise<void> {
    this.saved = progress;
    return Promise.resolve();
  }

  run(id: string): Promise<AgentRun | null> {
    return Promise.resolve(this.runs.get(id) ?? null);
  }

  saveRun(run: AgentRun): Promise<void> {
    this.runs.set(run.id, run);
    return Promise.resolve();
  }

  say(runId: string, text: string): Promise<void> {
    if (!this.said.has(runId)) this.said.set(runId, text);
    return Promise.resolve();
  }
}
