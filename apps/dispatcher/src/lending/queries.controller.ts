import {
  FleetReplica,
  querySubject,
  Unavailable,
  type Answer,
  type Borrower,
  type Question,
} from '@drover/bus';
import {
  ask,
  jobLentUnder,
  listJobs,
  queueFigures,
  receiveResult,
  takeBackUnreceived,
  withdraw,
  type Effect,
} from '@drover/dispatch';
import { callerProblem, SECOND, type Fleet, type Refusal } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { filter, firstValueFrom, takeUntil, timer } from 'rxjs';
import { Dispatcher } from './dispatcher';
import { resultOf } from './replies';

const OK = { ok: true } as const;

@Controller()
export class QueriesController {
  /** By worker and secret: the latest ask, which alone may withdraw it. */
  private readonly asking = new Map<string, object>();

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly replica: FleetReplica,
    private readonly runtime: Runtime,
  ) {}

  @MessagePattern(querySubject('dispatcher.next'))
  async next(@Payload() asked: Question<'dispatcher.next'>): Promise<Answer<'dispatcher.next'>> {
    const { uuid, loan: secret, wait_s } = asked;
    // The worker may have registered a moment ago.
    const refusal =
      problemOf(this.replica.fleet, asked) && problemOf(await this.replica.waitFor(), asked);
    if (refusal) return { refusal };
    const dispatcher = this.active();

    const isMine = (one: Effect) =>
      one.type === 'lent' && one.uuid === uuid && one.secret === secret;
    const lent = dispatcher.effects.pipe(filter(isMine), takeUntil(timer(wait_s * SECOND)));
    const waiting = firstValueFrom(lent, { defaultValue: null });
    const key = `${uuid} ${secret}`;
    this.asking.set(key, asked);
    dispatcher.apply((queue, context) => ask(queue, uuid, secret, context));
    await waiting;
    if (this.asking.get(key) === asked && this.asking.delete(key)) {
      dispatcher.apply((queue) => withdraw(queue, uuid, secret));
    }

    const job = jobLentUnder(dispatcher.queue, uuid, secret);
    const timeout_s = Math.ceil(this.replica.fleet.settings.job_timeout_s);
    return { job: job ? { kind: job.kind, timeout_s } : null };
  }

  @MessagePattern(querySubject('dispatcher.unheard'))
  unheard(@Payload() { uuid, loan }: Question<'dispatcher.unheard'>) {
    this.dispatcher.apply((queue, context) => takeBackUnreceived(queue, uuid, loan, context));
    return OK;
  }

  @MessagePattern(querySubject('dispatcher.result'))
  result(@Payload() given: Question<'dispatcher.result'>) {
    if (problemOf(this.replica.fleet, given)) return OK;
    const loan = { uuid: given.uuid, secret: given.loan };
    this.active().apply((queue, context) => receiveResult(queue, loan, resultOf(given), context));
    return OK;
  }

  @MessagePattern(querySubject('dispatcher.jobs'))
  jobs(@Payload() wanted: Question<'dispatcher.jobs'>): Answer<'dispatcher.jobs'> {
    return listJobs(this.active().queue, wanted, this.dispatcher.context);
  }

  @MessagePattern(querySubject('dispatcher.figures'))
  figures(): Answer<'dispatcher.figures'> {
    return queueFigures(this.active().queue, this.dispatcher.context);
  }

  private active(): Dispatcher {
    if (this.runtime.isActive()) return this.dispatcher;
    throw new Unavailable('The dispatcher has lost touch with NATS, or is handing over.');
  }
}

function problemOf(fleet: Fleet, borrower: Borrower): Refusal | null {
  const instance = fleet.instances.get(borrower.uuid);
  const refusal = callerProblem(fleet, borrower)?.refusal;
  if (refusal) return refusal;
  if (!instance) return { code: 'killed', message: `Instance ${borrower.uuid} was killed.` };
  return instance.jobs && borrower.caller.auth !== 'none'
    ? null
    : { code: 'wrong_state', message: 'This worker finds its own work, and gets no jobs.' };
}
