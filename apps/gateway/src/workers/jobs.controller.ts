import type { RequestOf } from '@drover/api';
import { Bus, type Borrower } from '@drover/bus';
import { SECOND } from '@drover/fleet';
import { Controller, Res, StreamableFile, type OnModuleDestroy } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { askDispatcher } from '../http/dispatcher';
import { Endpoint, OK } from '../http/endpoint';
import { notFound, refused } from '../http/errors';
import { From } from './auth';
import { Throttle, type Sender } from './throttle';

const TIMEOUT_MS = 4000;

/** Stands between workers and the dispatcher, which decides whose loan is whose. */
@Controller()
export class JobsController implements OnModuleDestroy {
  /** Each ends one worker's wait. */
  private readonly waits = new Set<() => void>();

  constructor(
    private readonly bus: Bus,
    private readonly throttle: Throttle,
  ) {}

  @Endpoint('nextJob')
  async next(
    { wait_s, ...asked }: RequestOf<'nextJob'>,
    @From() from: Sender,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const borrower = this.borrower(from, asked);
    const timeoutMs = wait_s * SECOND + TIMEOUT_MS;
    const answered = this.bus.queries.ask(
      'dispatcher.next',
      { ...borrower, wait_s },
      { timeoutMs },
    );
    let endWait = () => undefined as unknown;
    const unheard = new Promise<null>((resolve) => (endWait = () => resolve(null)));
    this.waits.add(endWait);
    reply.raw.once('close', endWait);
    const answer = await Promise.race([answered, unheard]).finally(() =>
      this.waits.delete(endWait),
    );
    if (answer && 'refusal' in answer) throw refused(answer.refusal);
    // Otherwise the next job would be lent to a worker that is no longer listening.
    if (!answer) this.bus.queries.ask('dispatcher.unheard', borrower).catch(() => undefined);
    return { ...OK, job: answer?.job ?? null };
  }

  @Endpoint('jobInput')
  async input(
    asked: RequestOf<'jobInput'>,
    @From() from: Sender,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const input = await askDispatcher(this.bus, '/input', this.borrower(from, asked));
    if (input.statusCode === 404) {
      input.destroy();
      throw notFound('This worker has no such loan, or has fetched its input three times.');
    }
    // Proxies must not spool it, and a worker that stops reading must not hold it for ever.
    void reply.headers({ 'content-encoding': 'gzip', 'x-accel-buffering': 'no' });
    input.setTimeout(60 * SECOND, () => input.destroy(new Error('The download has stalled.')));
    return new StreamableFile(input);
  }

  @Endpoint('jobResult')
  result({ uuid, loan, ...result }: RequestOf<'jobResult'>, @From() from: Sender) {
    const given = { ...this.borrower(from, { uuid, loan }), ...result };
    return this.bus.queries.ask('dispatcher.result', given, { timeoutMs: TIMEOUT_MS });
  }

  onModuleDestroy(): void {
    for (const endWait of this.waits) endWait();
  }

  private borrower(from: Sender, { uuid, loan }: Omit<Borrower, 'caller'>): Borrower {
    this.throttle.count(from, uuid);
    return { caller: from.caller, uuid, loan };
  }
}
