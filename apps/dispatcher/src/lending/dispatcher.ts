import { FleetReplica, type Borrower } from '@drover/bus';
import { CODE, GrpcError, headWithId } from '@drover/cuzk';
import {
  countDownload,
  emptyQueue,
  hangUp,
  jobLentUnder,
  lend,
  receiveCall,
  refusalOf,
  refuseCall,
  startDownload,
  sweep,
  type Context,
  type Effect,
  type Queue,
} from '@drover/dispatch';
import { callerProblem } from '@drover/fleet';
import { monotonic } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Observable, Subject, type Subscription } from 'rxjs';
import type { Active, Download } from '../listeners/prover';
import { Listeners } from '../listeners/listeners';
import type { Call } from '../spool/receive';
import { responseOf } from './replies';

/** Holds the queue, applies the rules to it, and keeps each open job's body. */
@Injectable()
export class Dispatcher implements Active, OnModuleInit, OnModuleDestroy {
  /** What the rules have asked for. It completes when this replica stops being the active one. */
  readonly effects = new Subject<Effect>();
  private following: Subscription | undefined;
  private state = emptyQueue(monotonic());
  private readonly calls = new Map<string, Call>();
  private readonly pendingEffects: Effect[] = [];

  constructor(
    private readonly replica: FleetReplica,
    private readonly listeners: Listeners,
  ) {}

  get queue(): Queue {
    return this.state;
  }

  get context(): Context {
    const now = monotonic();
    return { now, wall_ahead_ms: Date.now() - now, fleet: this.replica.fleet, newId: randomUUID };
  }

  get attached(): boolean {
    return this.replica.fleet.attached || this.state.calls.count > 0;
  }

  onModuleInit(): void {
    this.following = this.replica.changes.subscribe(() => {
      if (this.state.open.size > 0) this.apply((queue, context) => sweep(queue, null, context));
    });
    this.listeners.active.next(this);
  }

  async onModuleDestroy(): Promise<void> {
    this.listeners.active.next(null);
    this.effects.complete();
    for (const { body } of this.calls.values()) body.release();
    this.calls.clear();
    this.following?.unsubscribe();
    await this.replica.close();
  }

  apply(rule: (queue: Queue, context: Context) => Queue): void {
    const { context } = this;
    const { effects, ...next } = lend(rule(this.state, context), context);
    this.state = { ...next, effects: [] };
    for (const [key, { body }] of this.calls) {
      if (this.state.open.has(key)) continue;
      this.calls.delete(key);
      body.release();
    }
    // A listener may apply a rule in turn. Its effects then wait for those before them.
    const isNested = this.pendingEffects.length > 0;
    this.pendingEffects.push(...effects);
    for (let effect; !isNested && (effect = this.pendingEffects[0]); this.pendingEffects.shift()) {
      this.effects.next(effect);
    }
  }

  prove(call: Call): Observable<Uint8Array> {
    const { request, timeout_ms } = call;
    return new Observable((caller) => {
      const refusal = refusalOf(request, this.context);
      if (refusal) {
        this.apply((queue, context) => refuseCall(queue, request, refusal, context));
        caller.error(new GrpcError(CODE.failed_precondition, refusal));
        return;
      }
      let isAnswered = false;
      const listening = this.effects.subscribe({
        next(effect) {
          if (effect.type !== 'answer' || effect.job !== request.key) return;
          isAnswered = true;
          caller.next(responseOf(request.request_id, effect.answer));
        },
        complete: () => caller.error(new Error('This replica is no longer the active one.')),
      });
      if (listening.closed) return undefined;
      this.keep(call);
      this.apply((queue, context) => receiveCall(queue, request, timeout_ms, context));
      return () => {
        listening.unsubscribe();
        if (!isAnswered) this.apply((queue, context) => hangUp(queue, request.key, context));
      };
    });
  }

  download(borrower: Borrower): Download | null {
    const { uuid, loan: secret } = borrower;
    const job = jobLentUnder(this.state, uuid, secret);
    const call = job && this.calls.get(job.key);
    const started = startDownload(this.state, uuid, secret);
    if (!job?.loan || !call || !started || callerProblem(this.replica.fleet, borrower)) return null;
    const { body, outline } = call;
    body.retain();
    this.apply(() => started);
    return {
      chunks: body.after(headWithId(outline, job.loan.id), outline.rest),
      end: (bytes) => {
        body.release();
        this.apply((queue, context) => countDownload(queue, uuid, bytes, context));
      },
    };
  }

  /** A loan can outlast the call that brought its body. */
  private keep(call: Call): void {
    if (this.calls.has(call.request.key)) return;
    call.body.retain();
    this.calls.set(call.request.key, call);
  }
}
