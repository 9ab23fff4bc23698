import { frame, ProveRequest } from '@drover/cuzk';
import * as rules from '@drover/dispatch';
import { HOUR } from '@drover/fleet';
import { PretendCurio, type Task } from '@drover/simulator';
import { demandOfCalls } from '../../apps/demand/src/calls-demand';
import { resultOf } from '../../apps/dispatcher/src/lending/replies';
import type { Worker } from './worker';
import type { World } from './world';

const MAX_PENDING = 12;
const PROOFS_AN_HOUR = 40;
const NO_CONTENT = { status: 200, body: {} };

/** The real lending rules, and a Curio that calls them. A crash loses all but the unsent reports. */
export class Dispatcher {
  readonly curio = new PretendCurio(MAX_PENDING);
  /** Curio's open calls, by the job's key. */
  readonly calls = new Map<string, Task>();
  private queue: rules.Queue;
  private readonly inputs = new Map<string, Task>();
  /** The jobs that Curio sends again for a reason of its own, which its history shows. */
  private readonly unwritten = new Set<string>();
  private readonly unsent: rules.Report[] = [];
  private downUntil = -Infinity;

  constructor(
    private readonly world: World,
    private readonly lend = rules.lend,
  ) {
    this.queue = rules.emptyQueue(world.now);
  }

  get isUp(): boolean {
    return this.world.now >= this.downUntil;
  }

  get demand() {
    return demandOfCalls(rules.queueFigures(this.queue, this.context), this.world.wall);
  }

  crash(downFor: number): void {
    this.dropCalls();
    this.unsent.push(...rules.openResults(this.queue));
    this.downUntil = Math.max(this.downUntil, this.world.now + downFor);
    this.queue = rules.emptyQueue(this.downUntil);
  }

  /** As when Curio restarts. */
  dropCalls(): void {
    for (const key of [...this.calls.keys()]) {
      this.answer(key, null);
      this.apply((queue, context) => rules.hangUp(queue, key, context));
    }
  }

  step(span: number): void {
    const { controller, random, now, workWaits } = this.world;
    if (!this.isUp) return;
    if (workWaits && this.curio.tasks.size < 2 * MAX_PENDING) {
      this.curio.post(Math.round(random.exponential((PROOFS_AN_HOUR * span) / HOUR)));
    }
    for (const task of this.curio.claim(now)) this.call(task);
    if (this.queue.calls.count === 0 && !controller.fleet.attached) return;

    const loans = rules.loanReport(this.queue, this.context);
    const reachability = controller.execute('dispatcher.loans', loans)?.reply ?? null;
    this.apply((queue, context) => rules.sweep(queue, reachability, context));
    for (const uuid of loans.busy) this.world.jobChecker.onStillLent(uuid);
    const { unsent } = this;
    while (unsent[0] && controller.execute(unsent[0].name, unsent[0].command)) unsent.shift();
  }

  /** A worker's call to one of the job routes. */
  serve(worker: Worker, { path, body }) {
    if (!this.isUp) return null;
    const { uuid, loan: secret } = body;
    if (path === '/jobs/result') {
      const result = resultOf(body);
      this.apply((queue, context) => rules.receiveResult(queue, { uuid, secret }, result, context));
      return NO_CONTENT;
    }
    if (path === '/jobs/next') {
      this.apply((queue, context) => rules.ask(queue, uuid, secret, context));
      this.apply((queue) => rules.withdraw(queue, uuid, secret));
      const isLent = rules.jobLentUnder(this.queue, uuid, secret);
      if (!isLent) this.world.jobChecker.onNoJob(worker);
      const timeout_s = this.context.fleet.settings.job_timeout_s;
      return { status: 200, body: { job: isLent ? { timeout_s } : null } };
    }
    const job = rules.jobLentUnder(this.queue, uuid, secret);
    const started = rules.startDownload(this.queue, uuid, secret);
    if (!started) return { status: 404, body: {} };
    this.queue = started;
    const task = this.inputs.get(job.key);
    this.world.jobChecker.onDownload(worker, task);
    const submit = { ...task.submit, request_id: job.loan.id };
    return { status: 200, body: frame(ProveRequest.encode({ submit })) };
  }

  isWaiting(task: Task): boolean {
    return this.queue.open.get(task.submit.request_id)?.state === 'waiting';
  }

  private get context(): rules.Context {
    const { now, clockError, newId, controller } = this.world;
    return { now, wall_ahead_ms: clockError, newId, fleet: controller.fleet };
  }

  private call(task: Task): void {
    const { request_id: key } = task.submit;
    const request = { key, request_id: key, kind: 'porep', market: false, sector_size: 0 } as const;
    this.calls.set(key, task);
    this.inputs.set(key, task);
    this.apply((queue, context) => rules.receiveCall(queue, request, null, context));
  }

  private answer(key: string, proof: Uint8Array | null): void {
    const { now, faults, jobChecker } = this.world;
    const task = this.calls.get(key);
    if (!task) return;
    this.calls.delete(key);
    const isLost = proof !== null && faults.happens('failed write in Curio', 0.02);
    if (isLost) this.unwritten.add(key);
    const isTaken = this.curio.answered(task, isLost ? null : proof, now);
    if (proof && !isLost) jobChecker.onProof(task, isTaken);
  }

  private apply(rule: (queue: rules.Queue, context: rules.Context) => rules.Queue): void {
    const { context } = this;
    const { effects, ...queue } = this.lend(rule(this.queue, context), context);
    this.queue = { ...queue, effects: [] };
    for (const effect of effects) {
      if (effect.type === 'report') this.unsent.push(effect.report);
      if (effect.type === 'answer') {
        this.answer(effect.job, 'proof' in effect.answer ? effect.answer.proof.bytes : null);
      }
      if (effect.type === 'ask_why_returned' && this.unwritten.delete(effect.job)) {
        this.apply((next) => rules.excuse(next, effect.job, effect.attempt, 'a failed write'));
      }
    }
  }
}
