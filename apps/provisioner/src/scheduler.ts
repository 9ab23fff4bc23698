import { FleetReplica, pause, SUBJECTS } from '@drover/bus';
import { newInstanceToken, type Config } from '@drover/config';
import { VastClient } from '@drover/marketplace';
import { monotonic, type Runtime } from '@drover/runtime';
import type { OnModuleDestroy, OnModuleInit } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { interval, merge, startWith, Subject, throttleTime, type Subscription } from 'rxjs';
import { NO_KEY, provisioningWithNoKey } from './no-key';
import type { Ports } from './ports';
import { provisioning, type Provisioning, type Workers } from './provisioning';
import { workerEnvOf } from './worker-env';
import { metered } from './metrics';
import { publicUrlProblem, gatewayAt } from './public-url';

/** For what no task can foresee, such as a lease that is renewed again. */
const TICK_MS = 5000;
/** Each tick looks through the whole fleet, so a burst of events shares one. */
const SHORTEST_PAUSE_MS = 100;
/** Time for a create in flight to be answered and recorded. Cut off, it is found by its label. */
const TIME_TO_FINISH_MS = 3000;

/** Connects the tasks to NATS and vast.ai, and runs them on each change and when one is due. */
export class Scheduler implements OnModuleInit, OnModuleDestroy {
  readonly provisioning: Provisioning;
  private readonly client: VastClient | null;
  private readonly running = new Set<Promise<unknown>>();
  private ticks: Subscription | undefined;
  private stopping = false;
  private readonly due = new Subject<void>();
  private alarm: { at: number; timer?: NodeJS.Timeout } = { at: Infinity };

  constructor(
    private readonly runtime: Runtime,
    private readonly replica: FleetReplica,
  ) {
    const { config, metrics } = runtime;
    const { VAST_URL: url, VAST_API_KEY: key, DROVER_IMAGE_LOGIN: image_login } = config;
    const workers = workersOf(config);
    this.client = key === undefined ? null : new VastClient({ url, key, image_login });
    this.provisioning = this.client
      ? provisioning({ ...this.ports(), marketplace: metered(this.client, metrics) }, workers)
      : provisioningWithNoKey(this.ports(), publicUrlProblem(config) === null);
  }

  onModuleInit(): void {
    this.ticks = merge(this.replica.changes, this.due, interval(TICK_MS))
      .pipe(startWith(null), throttleTime(SHORTEST_PAUSE_MS, undefined, { trailing: true }))
      .subscribe(() => this.runDue());
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    this.ticks?.unsubscribe();
    clearTimeout(this.alarm.timer);
    const finished = new AbortController();
    void Promise.all(this.running).then(() => finished.abort());
    await pause(TIME_TO_FINISH_MS, finished.signal);
    this.client?.close();
    await this.replica.close();
  }

  private runDue(): void {
    for (const task of this.provisioning.tasks) {
      const work = task.runDue().finally(() => this.running.delete(work));
      this.running.add(work);
    }
  }

  /** Only the soonest time is kept, since each task asks again whenever it is run. */
  private wakeIn(ms: number): void {
    const at = monotonic() + ms;
    if (this.stopping || ms > TICK_MS || at >= this.alarm.at) return;
    clearTimeout(this.alarm.timer);
    const ring = () => {
      this.alarm = { at: Infinity };
      this.due.next();
    };
    this.alarm = { at, timer: setTimeout(ring, Math.max(0, ms) + 1) };
  }

  private ports(): Omit<Ports, 'marketplace'> {
    const { bus, log, isActive } = this.runtime;
    return {
      replica: this.replica,
      send: (name, command) => bus.commands.send(name, command),
      publish: (listing) => bus.market.append(SUBJECTS.listing, listing),
      gatewayAt,
      now: () => Date.now(),
      monotonic,
      wakeIn: (ms) => this.wakeIn(ms),
      newId: randomUUID,
      newToken: newInstanceToken,
      isActive: () => !this.stopping && isActive(),
      warn: (message) => log[this.stopping ? 'debug' : 'warn'](message),
    };
  }
}

function workersOf(config: Config): Workers {
  const [url, env, problem] = [
    config.DROVER_PUBLIC_URL,
    workerEnvOf(config),
    publicUrlProblem(config),
  ];
  return url && env && !problem ? { url, env } : { problem: problem ?? NO_KEY };
}
