import { Bus, FleetReplica, messageOf, SUBJECTS } from '@drover/bus';
import { SECOND, type Settings } from '@drover/fleet';
import { hasStopped, inBackground, repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import {
  concatMap,
  connect,
  debounce,
  exhaustMap,
  fromEvent,
  lastValueFrom,
  map,
  merge,
  race,
  startWith,
  Subject,
  take,
  takeUntil,
  timer,
  type Observable,
} from 'rxjs';
import { Agent } from '../loop/agent';
import { Inbox, THREAD_KEPT } from '../loop/inbox';
import { AgentMetrics } from './metrics';

/** A steady trickle delays the agent by at most this many debounces. */
const LONGEST_WAIT = 5;
const LOOKS_PER_IDLE_LIMIT = 20;
const LONGEST_PAUSE_S = 15;

/** Time alone can make a proposal due. Looking costs no model call, so the agent looks often. */
export function routinePauseMs({ agent_interval_s, scale_down_after_s }: Settings): number {
  const forIdlers = Math.max(1, scale_down_after_s / LOOKS_PER_IDLE_LIMIT);
  return Math.min(agent_interval_s, forIdlers, LONGEST_PAUSE_S) * SECOND;
}

/** Emits once the news has paused for the debounce, which is asked afresh each time. */
export const settled = (news: Observable<unknown>, debounceMs: () => number): Observable<void> =>
  news.pipe(
    connect((shared) => {
      const quiet = shared.pipe(
        startWith(null),
        debounce(() => timer(debounceMs())),
        take(1),
      );
      return shared.pipe(exhaustMap(() => race(quiet, timer(LONGEST_WAIT * debounceMs()))));
    }),
    map(() => undefined),
  );

const RETRY_AFTER = 2 * SECOND;

/** Wakes the agent: for news once it has settled, and as a matter of routine in between. */
@Injectable()
export class Scheduler implements OnModuleInit, OnModuleDestroy {
  private readonly news = new Subject<void>();
  private readonly routine = new Subject<void>();
  private inbox = new Inbox();
  private isRoutineQueued = false;
  private readonly failures = new Subject<void>();
  private lastFailure: string | null = null;
  private loops: Loop[] = [];

  constructor(
    private readonly agent: Agent,
    private readonly replica: FleetReplica,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
    private readonly metrics: AgentMetrics,
  ) {}

  async onModuleInit(): Promise<void> {
    const { bus } = this;
    const demand = await bus.demand.last(SUBJECTS.demand('*'));
    const after = Math.max(0, (await bus.thread.head()) - THREAD_KEPT);
    const thread = await bus.thread.read({ after });
    this.inbox = new Inbox(demand?.value);
    this.inbox.addEntries(thread);

    const timer = {
      what: "The agent's timer",
      log: this.runtime.log,
      everyMs: () => this.pauseMs(),
      changes: merge(this.replica.changes, this.failures),
    };
    this.loops = [
      inBackground((signal) => this.lookWhenWoken(signal)),
      inBackground((signal) => this.followThread(thread.at(-1)?.seq ?? after, signal)),
      inBackground((signal) => this.followDemand(demand?.seq, signal)),
      repeat(timer, () => {
        this.queueRoutine();
        return Promise.resolve();
      }),
    ];
    if (this.inbox.hasNews) this.news.next();
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
  }

  private async lookWhenWoken(signal: AbortSignal): Promise<void> {
    const debounceMs = () => this.replica.fleet.settings.agent_debounce_s * SECOND;
    const looks = merge(
      settled(this.news, debounceMs).pipe(map(() => 'news' as const)),
      this.routine.pipe(map(() => 'routine' as const)),
    ).pipe(
      takeUntil(fromEvent(signal, 'abort')),
      concatMap((cause) => this.look(cause, signal)),
    );
    await lastValueFrom(looks, { defaultValue: undefined });
  }

  private async look(cause: 'news' | 'routine', signal: AbortSignal): Promise<void> {
    if (cause === 'routine') this.isRoutineQueued = false;
    // News that is still settling gets its own look soon. News that has been taken needs none.
    const isDue = this.inbox.hasNews === (cause === 'news');
    if (!isDue || signal.aborted) return;

    const failure = await this.agent.look(this.inbox.take(), signal).then((run) => {
      if (run) this.metrics.count(run);
      return null;
    }, messageOf);
    if (failure !== null && failure !== this.lastFailure && !hasStopped(signal)) {
      this.runtime.log.warn(`The agent could not look at the fleet: ${failure}`);
    }
    this.lastFailure = failure;
    if (failure !== null) this.failures.next();
  }

  private async followThread(after: number, signal: AbortSignal): Promise<void> {
    for await (const entries of this.bus.thread.follow({ after, signal })) {
      // One of them may tell of a new debounce.
      await this.replica.waitFor().catch(() => undefined);
      if (this.inbox.addEntries(entries)) this.news.next();
    }
  }

  private async followDemand(after: number | undefined, signal: AbortSignal): Promise<void> {
    for await (const entries of this.bus.demand.follow({ after, signal })) {
      for (const { value } of entries) {
        if (this.inbox.addReading(value)) this.news.next();
        else this.queueRoutine();
      }
    }
  }

  private queueRoutine(): void {
    if (this.isRoutineQueued) return;
    this.isRoutineQueued = true;
    this.routine.next();
  }

  private pauseMs(): number {
    const usual = routinePauseMs(this.replica.fleet.settings);
    return this.lastFailure === null ? usual : Math.min(usual, RETRY_AFTER);
  }
}
