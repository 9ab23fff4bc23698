import { DEFAULT_SETTINGS, DemandFigures, rfc3339, SECOND, type decide } from '@drover/fleet';
import type { lend } from '@drover/dispatch';
import type { Ports } from '@drover/provisioner';
import { Market, Random, type Machine } from '@drover/simulator';
import { Clock } from './clock';
import { Controller } from './controller';
import { Dispatcher } from './dispatcher';
import { JobChecker } from './job-checker';
import { MoneyChecker } from './money-checker';
import { Provisioner } from './provisioner';
import { RecordChecker } from './record-checker';
import { Faults } from './faults';
import { Worker } from './worker';

export const IMAGE = 'prover:1';
const GATEWAY = 'ours';
const START = Date.UTC(2027, 0, 1);
/** Waking them for these would only take time. */
const NOT_FOR_PROVISIONERS = /usage|results|action|alert/;
const NO_FIGURES = DemandFigures.parse({ pending: 0 });

/** Wraps the rules or the ports, to take a rule away or to cause one particular fault. */
export interface Alterations {
  rules?: typeof decide;
  lend?: typeof lend;
  ports?: (ports: Ports) => Ports;
}

export interface WorldOptions {
  seed?: number;
  machines?: Partial<Machine>[];
  settings?: object;
  /** The pause between sweeps, and the finest grain of the workers' time. By default a listing's. */
  tick?: number;
  heartbeatEvery?: number;
  altered?: Alterations;
}

/** Drover, a marketplace and its workers in virtual time. Left alone, nothing goes wrong in it. */
export class World {
  readonly clock = new Clock(START);
  readonly seed: number;
  readonly random: Random;
  readonly market: Market;
  readonly controller: Controller;
  readonly dispatcher: Dispatcher;
  readonly provisioners = new Set<Provisioner>();
  /** By the rental's id. */
  readonly workers = new Map<number, Worker>();
  readonly faults = new Faults(this);
  readonly checker = new MoneyChecker(this);
  readonly jobChecker = new JobChecker(this);
  readonly recordChecker = new RecordChecker(this);
  /** The machines whose hosts claim ten times their speed. */
  readonly liars = new Set<number>();
  readonly tick: number;
  readonly heartbeatEvery: number;
  /** How often each thing happened. */
  readonly tally: Record<string, number> = {};

  workWaits = true;
  /** How far the wall clock of Drover's machine is from the true time. */
  clockError = 0;
  gatewayDownUntil = -Infinity;
  feedDownUntil = -Infinity;
  /** Drover is up, and no worker gets through to it. */
  partitionedUntil = -Infinity;
  private lastId = 0;

  constructor(private readonly options: WorldOptions) {
    const { seed = 1, machines = [], settings, altered } = options;
    const { monitor_interval_s, heartbeat_timeout_s } = { ...DEFAULT_SETTINGS, ...settings };
    this.tick = options.tick ?? monitor_interval_s * SECOND;
    this.heartbeatEvery = options.heartbeatEvery ?? this.tick;
    this.seed = seed;
    this.random = new Random(seed);
    this.market = new Market({ seed, machines });
    this.controller = new Controller(this, altered?.rules);
    this.controller.execute('controller.create_fleet', { fleet_id: 'ours' });
    const patch = { image: IMAGE, worker_mode: 'custom', ...settings };
    this.controller.execute('operator.configure', { patch });
    this.dispatcher = new Dispatcher(this, altered?.lend);
    this.startProvisioner();
    // A gateway that announces itself less often than this counts as having been away.
    const announceEvery = (heartbeat_timeout_s * SECOND) / 20;
    this.clock.every(
      () => Math.min(this.tick, announceEvery),
      () => this.step(),
    );
  }

  get now(): number {
    return this.clock.now;
  }

  get wall(): number {
    return this.now + this.clockError;
  }

  get isListening(): boolean {
    return this.controller.isUp && this.now >= this.gatewayDownUntil;
  }

  readonly newId = (): string =>
    `00000000-0000-4000-8000-${String(++this.lastId).padStart(12, '0')}`;

  count(what: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  startProvisioner(): Provisioner {
    const provisioner = new Provisioner(this, this.options.altered?.ports);
    this.provisioners.add(provisioner);
    return provisioner;
  }

  /** Null if no provisioner answers. */
  async ask(query: string, question: object) {
    const [provisioner] = this.provisioners;
    return provisioner?.ask(query, question) ?? null;
  }

  async quote(question: object) {
    return (await this.ask('quote', question)) ?? { status: 'unavailable', reason: 'No answer.' };
  }

  answerAtPublicUrl(): string {
    const isDown = this.now < Math.max(this.gatewayDownUntil, this.partitionedUntil);
    if (isDown) throw new Error('does not answer');
    return GATEWAY;
  }

  /** `before` is the fleet as the event found it. */
  onEvent(event, before): void {
    this.checker.onEvent(event, before);
    this.recordChecker.onEvent(event, before);
    if (!NOT_FOR_PROVISIONERS.test(event.type)) this.clock.after(0, () => this.wakeProvisioners());
  }

  private step(): void {
    const { controller, now } = this;
    if (now >= this.gatewayDownUntil) controller.execute('worker.listening', { gateway: GATEWAY });
    if ((now - START) % this.tick !== 0) return;
    const dispatches = controller.fleet.settings.worker_mode === 'dispatch';
    if (dispatches) this.dispatcher.step(this.tick);
    if (now >= this.feedDownUntil && this.dispatcher.isUp) {
      controller.observeDemand(dispatches ? this.dispatcher.demand : this.pushedDemand());
    }
    for (const [id, worker] of this.workers) {
      if (worker.contract.gone_at <= now) this.workers.delete(id);
      else worker.tick(this.tick);
    }
    controller.execute('controller.sweep', {});
    this.wakeProvisioners();
    this.checker.lookForLeaks();
  }

  private pushedDemand() {
    const pending = this.workWaits ? 100 : 0;
    return { ...NO_FIGURES, pending, source: 'push', observed_at: rfc3339(this.wall) };
  }

  private wakeProvisioners(): void {
    for (const provisioner of this.provisioners) provisioner.wake();
  }

  /** A worker starts as soon as its rental runs. */
  addWorker(contract): void {
    this.workers.set(contract.id, new Worker(this, contract));
  }
}
