import { MINUTE, type Directive, type Instant, type Vitals, type WorkerMode } from '@drover/fleet';
import { ORDINARY_MACHINE, type Machine, type MachineFault } from '../market/machine';
import type { CallSequence } from './calls';
import { heartbeatOf } from './heartbeat';
import { benchLine, bootLine, FETCH_LINE, type Log, type LogSource } from './log-lines';
import { Prover } from './prover';
import { Slots, type Loan, type Post } from './slots';

export interface WorkerOptions {
  label: string;
  /** An ordinary one, but for what is given. */
  machine?: Partial<Machine>;
  min_rate?: number;
  mode?: WorkerMode;
  disk_gb?: number;
  /** Divides the time that its boot and its faults take. */
  speedup?: number;
  /** For a custom worker: whether the queue that it finds by itself has work. */
  hasWork?: () => boolean;
  /** How often its container has been stopped and started again. */
  restarts?: () => number;
  onLog?: (line: string) => void;
  onDownload?: (gb: number, at: Instant) => void;
}

const STEPS = ['/register', '/param-done', '/bench-done', '/running'] as const;
const PARAMS_GB = { dispatch: 47.3, custom: 144 };
const MOST_UNSENT_LINES = 200;
/** How long worker.sh goes on trying. */
const GIVES_UP_AFTER = { network: 6 * MINUTE, configuration: MINUTE };

/**
 * The one pretend worker: of the demo, the tests and the long simulation. It has no clock and no
 * sockets. Each method yields calls, which its runner sends over HTTP or to the rules.
 */
export class PretendWorker {
  uuid: string | null = null;
  /** `refused` when Drover has turned it away, and it does nothing more. */
  directive: Directive | 'refused' = 'run';
  /** Goes into its heartbeats in place of the truth. */
  readonly claims: Partial<Vitals> = {};
  /** While it is set, the parameters cannot be fetched, through no fault of the machine. */
  blocked_by: Vitals['blocked_by'] = null;
  private blockedSince: Instant | null = null;
  private gaveUp = false;
  private readonly machine: Machine;
  private readonly mode: WorkerMode;
  private readonly unsent = new Map<LogSource, string[]>();
  private reported = 0;
  private finished = 0;
  private stepEndsAt = -Infinity;
  private fetchedAt: Instant | null = null;
  private tickedAt = -Infinity;
  private restarts: number;
  private prover: Prover<Loan> | null = null;
  private slots: Slots | null = null;

  constructor(private readonly options: WorkerOptions) {
    this.machine = { ...ORDINARY_MACHINE, offer_id: 0, machine_id: 0, ...options.machine };
    this.mode = options.mode ?? 'custom';
    this.restarts = options.restarts?.() ?? 0;
    this.log('setup', bootLine(this.machine));
  }

  get isBooting(): boolean {
    return this.reported < STEPS.length;
  }

  get isOver(): boolean {
    return this.directive === 'stop' || this.directive === 'refused';
  }

  get isProving(): boolean {
    return !this.isOver && this.fault === null && Boolean(this.prover?.jobs.length);
  }

  get fault(): MachineFault | null {
    return this.prover?.fault ?? null;
  }

  private get isBlocked(): boolean {
    const isFetching = this.reported === 1 && this.fetchedAt === null;
    return isFetching && (this.gaveUp || Boolean(this.blocked_by));
  }

  /** All that is due: the steps of the boot, the work, and the reports. */
  *tick(now: Instant, { beats = true } = {}): CallSequence {
    if ((this.options.restarts?.() ?? 0) > this.restarts) this.restart(now);
    this.tickedAt = now;
    while (this.isBooting && !this.isBlocked && now >= this.stepEndsAt && (yield* this.step(now)));
    if (this.isOver) return;
    if (this.isBlocked) {
      if (beats) yield* this.beatBlocked(now);
      return;
    }
    this.blockedSince = null;
    if (this.slots && !this.isBooting) yield* this.slots.work(now);
    else this.prover?.advance(now, () => this.ownWork());
    if (beats) yield* this.beat();
  }

  /** The rest of the boot, with no time for any step. Throws if Drover does not take one. */
  *boot(now: Instant): CallSequence {
    while (this.isBooting) {
      const path = STEPS[this.reported];
      if (!(yield* this.step(now))) throw new Error(`Drover did not take ${path ?? ''}.`);
    }
  }

  /** Reports the next step of the boot, and returns whether Drover took it. */
  *step(now: Instant): CallSequence<boolean> {
    const { label, min_rate } = this.options;
    const path = STEPS[this.reported];
    if (!path || this.isOver) return false;
    const body = {
      '/register': { label, min_rate, mode: this.mode },
      '/param-done': {},
      '/bench-done': { rate: this.machine.proofs_hr },
      '/running': {},
    }[path];
    if (path === '/param-done') this.fetchedAt ??= now;
    if (path === '/bench-done') yield* this.pushLogs(benchLine(this.machine.proofs_hr));
    const reply = yield* this.post<{ uuid?: string; passed?: boolean }>(path, body);
    if (reply?.passed === false) this.directive = 'refused';
    if (!reply || reply.passed === false) return false;
    this.uuid = reply.uuid ?? this.uuid;
    // After a 404 the steps are reported again, and not done again.
    if (++this.reported > this.finished) this.begin(this.finished++, now);
    return true;
  }

  /** As worker.sh on its old disk: a download goes on, and only an unfinished benchmark is run again. */
  private restart(now: Instant): void {
    const { speedup = 1, restarts } = this.options;
    this.restarts = restarts?.() ?? 0;
    this.log('setup', bootLine(this.machine));
    const left = this.stepEndsAt - this.tickedAt;
    const isFetching = STEPS[this.finished] === '/param-done';
    if (left > 0 && !this.prover) {
      this.stepEndsAt = now + (isFetching ? left : this.machine.bench_ms / speedup);
    }
    this.reported = Math.min(this.reported, 1);
    this.prover?.startAfresh(now);
  }

  /** Starts what follows a step. */
  private begin(after: number, now: Instant): void {
    const { speedup = 1, onDownload } = this.options;
    const takes = [this.machine.params_ms, this.machine.bench_ms][after] ?? 0;
    // As in worker.sh, the benchmark does not wait for Drover to hear of the parameters.
    this.stepEndsAt = (this.fetchedAt ?? now) + takes / speedup;
    if (STEPS[after] === '/register') {
      this.log('setup', FETCH_LINE);
      onDownload?.(PARAMS_GB[this.mode], now);
    }
    if (STEPS[after] !== '/bench-done') return;
    this.prover = new Prover(this.machine, this.log, now, speedup);
    if (this.mode === 'dispatch') this.slots = new Slots(this.prover, this.post);
  }

  private ownWork(): Loan | null {
    if (this.mode !== 'custom' || this.directive !== 'run' || !this.options.hasWork?.())
      return null;
    const id = `task-${(this.prover?.completed ?? 0) + 1}`;
    return { id, secret: '', input: new Uint8Array(), kind: 'porep', gives_up_at: Infinity };
  }

  private *beat(): CallSequence {
    if (this.reported > 0) yield* this.pushLogs();
    if (!this.prover || this.isBooting) return;
    const truth = heartbeatOf(this.prover, this.options.disk_gb ?? 250);
    yield* this.report({ ...truth, cordoned: this.directive === 'drain', ...this.claims });
  }

  private *beatBlocked(now: Instant): CallSequence {
    const blocked_by = this.blocked_by ?? 'network';
    const givesUpAfter = GIVES_UP_AFTER[blocked_by] / (this.options.speedup ?? 1);
    this.blockedSince ??= now;
    this.gaveUp ||= now - this.blockedSince >= givesUpAfter;
    yield* this.pushLogs();
    yield* this.report({ prover_up: false, gave_up: this.gaveUp, blocked_by });
  }

  private *report(vitals: Vitals): CallSequence {
    const reply = yield* this.post<{ directive: Directive }>('/heartbeat', vitals);
    this.directive = reply?.directive ?? this.directive;
  }

  private *pushLogs(benchmark?: string): CallSequence {
    if (benchmark) this.log('benchmark', benchmark);
    for (const [source, lines] of [...this.unsent]) {
      const headers = { 'x-instance-uuid': this.uuid ?? '', 'x-log-source': source };
      const reply = yield { path: '/api/log-push', body: `${lines.join('\n')}\n`, headers };
      if (!reply || isTransient(reply.status)) return;
      this.unsent.delete(source);
    }
  }

  private readonly post: Post = (path, body) => this.call(path, body);

  private *call<Body>(path: string, body: object): CallSequence<Body | null> {
    const reply = yield {
      path,
      body: { ...(path !== '/register' && { uuid: this.uuid }), ...body },
    };
    if (reply?.status === 200) return (reply.body ?? {}) as Body;
    if (!reply || isTransient(reply.status) || path.startsWith('/jobs/')) return null;
    this.log('setup', `${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
    if (reply.status === 404) this.reported = 0;
    if ((reply.body as { code?: string } | null)?.code === 'killed') this.directive = 'refused';
    return null;
  }

  private readonly log: Log = (source, line) => {
    this.options.onLog?.(line);
    const lines = this.unsent.get(source) ?? [];
    if (lines.push(line) > MOST_UNSENT_LINES) lines.shift();
    this.unsent.set(source, lines);
  };
}

const isTransient = (status: number): boolean => status >= 500 || status === 429;
