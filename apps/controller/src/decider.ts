import { Bus, Conflict, messageOf, Unavailable, type Outcome } from '@drover/bus';
import {
  clockStepped,
  decide,
  FleetClock,
  inStepWith,
  nothingObserved,
  observedAfter,
  observeDemand,
  signed,
  type Command,
  type CommandName,
  type Context,
  type Decision,
  type Demand,
  type Observed,
  type Quote,
  type Reply,
} from '@drover/fleet';
import { readClocks, Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { randomUUID } from 'node:crypto';
import { Subject } from 'rxjs';
import { LogWriter } from './log-writer';

const TRIES = 3;
/** By then its sender has given up, and may be acting on the belief that nothing happened. */
const LONGEST_WAIT_MS = 4000;

interface Circumstances {
  quote?: Context['quote'];
  /** The name of the token that sent the command. */
  by?: string;
}

/** Takes commands one at a time: decide, append, and only then answer. */
@Injectable()
export class Decider {
  /** Emits whenever the fleet or what is observed may have changed. */
  readonly changes = new Subject<void>();
  private readonly mutex = new Mutex();
  private readonly clock = new FleetClock(readClocks);
  private updated: Observed | undefined;

  constructor(
    private readonly writer: LogWriter,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  get observed(): Observed {
    const { fleet } = this.writer;
    this.updated ??= nothingObserved(this.clock.read(fleet).now, fleet.stepped_ms);
    return (this.updated = inStepWith(fleet, this.updated));
  }

  get context(): Context {
    return {
      now: this.clock.read(this.writer.fleet).now,
      newId: randomUUID,
      observed: this.observed,
    };
  }

  observeDemand(demand: Demand): void {
    this.updated = observeDemand(this.observed, demand, this.context.now);
    this.changes.next();
  }

  async execute<N extends CommandName>(
    name: N,
    command: Command<N>,
    { quote, by }: Circumstances = {},
  ): Promise<Outcome<Reply<N>>> {
    const queuedAt = performance.now();
    const { decision, seq } = await this.mutex.runExclusive(async () => {
      if (performance.now() - queuedAt > LONGEST_WAIT_MS) {
        throw new Unavailable('The controller is overloaded.');
      }
      const decision = await this.retryOnConflict(() => this.apply(name, command, { quote, by }));
      return { decision, seq: this.writer.seq };
    });
    if ('reply' in decision) return { ok: true, reply: decision.reply, seq };
    if ('refusal' in decision) return { ok: false, refusal: decision.refusal, seq };
    // Asked for outside the lock, so that a slow marketplace holds up nobody else.
    const question = decision.needs_quote;
    return this.execute(name, command, {
      by,
      quote: { ...(await this.quote(question)), question },
    });
  }

  /** Gives the end of the log, or throws `Unavailable` if a command could not be recorded now. */
  async proveRecording(): Promise<number> {
    const trouble = this.runtime.leaseError();
    if (trouble !== null) throw new Unavailable(`The controller cannot write: ${trouble}`);
    await this.writer.verify();
    await this.mutex.runExclusive(() => this.retryOnConflict(() => this.recordRefusal()));
    return this.writer.seq;
  }

  /** Resolves once the current command is stored. */
  idle(): Promise<void> {
    return this.mutex.waitForUnlock();
  }

  /** Only an event that is stored shows that there is room again, so the refusal becomes one. */
  private async recordRefusal(): Promise<void> {
    const { refusal } = this.writer;
    if (!refusal) return;
    const since = new Date(refusal.since).toISOString();
    await this.apply('service.alert', {
      key: `unrecorded:${since}`,
      severity: 'warning',
      message: `Commands were refused from ${since} until now. ${refusal.reason}`,
      standing: false,
    });
    this.writer.refusal = null;
  }

  private async retryOnConflict<T>(work: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        await this.prepare();
        return await work();
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        if (tries === TRIES) throw new Unavailable('Another controller is writing to the log.');
      } finally {
        this.changes.next();
      }
    }
  }

  private async prepare(): Promise<void> {
    // The fence guards appends. This guards the answers that need none.
    if (!this.runtime.isActive()) {
      this.writer.markStale();
      throw new Unavailable('The controller has lost touch with NATS, or is handing over.');
    }
    await this.writer.catchUp();
    await this.recordClockStep();
    for (let damage; (damage = this.writer.newDamage);) {
      this.runtime.log.error(`The log is damaged, so the fleet is frozen: ${damage.reason}.`);
      await this.apply('service.freeze', damage);
    }
    if (this.writer.fleet.id === null) {
      const fleet_id =
        this.writer.formerId ?? this.runtime.config.DROVER_FLEET_ID ?? randomUUID().slice(0, 8);
      await this.apply('controller.create_fleet', { fleet_id });
    }
  }

  private async recordClockStep(): Promise<void> {
    const { now, step_ms: by_ms } = this.clock.read(this.writer.fleet);
    if (by_ms === 0) return;
    await this.writer.append([clockStepped(by_ms)], now + by_ms);
    this.runtime.log.warn(`The clock has jumped by ${Math.round(by_ms / 1000)} s.`);
  }

  private async apply<N extends CommandName>(
    name: N,
    command: Command<N>,
    { quote, by }: Circumstances = {},
  ): Promise<Decision<Reply<N>>> {
    const [before, context] = [this.writer.fleet, { ...this.context, quote }];
    const { now } = context;
    const decision = decide(before, name, command, context);
    if ('needs_quote' in decision) return decision;
    await this.writer.append(signed(decision.events, by), now);
    this.updated = observedAfter(this.observed, name, command, {
      before,
      after: this.writer.fleet,
      now,
    });
    return decision;
  }

  private quote(question: { offer_id: number; disk_gb: number }): Promise<Quote> {
    return this.bus.queries
      .ask('provisioner.quote', question)
      .catch((error: unknown) => ({ status: 'unavailable', reason: messageOf(error) }));
  }
}
