import type { Route } from '@drover/api';
import { messageOf, Unavailable } from '@drover/bus';
import type { Log } from '@drover/runtime';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Failure } from './failure';
import { unrouted } from './unrouted';

/** A sender that is cut off sees a broken pipe and no reason, so this much is read and dropped. */
const MOST_BYTES_DRAINED = 32 * 2 ** 20;

/** Whatever goes wrong leaves as `{"error": …}`. */
@Catch()
export class ErrorFilter implements ExceptionFilter<unknown> {
  constructor(
    private readonly routes: Route[],
    private readonly log: Log,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    this.answer(error, host.switchToHttp().getResponse());
  }

  answer(error: unknown, reply: FastifyReply): void {
    const { status, message, details, headers } = this.explain(error, reply.request);
    if (reply.sent) return void reply.raw.destroy();
    if (Number(reply.request.headers['content-length']) <= MOST_BYTES_DRAINED) {
      reply.removeHeader('connection');
    }
    void reply
      .code(status)
      .headers({ ...headers, 'content-type': 'application/json; charset=utf-8' })
      .send({ error: message, ...details });
  }

  private explain(error: unknown, request: FastifyRequest): Failure {
    if (error instanceof Failure) return error;
    if (error instanceof Unavailable) {
      return new Failure(503, `${error.message} Try again shortly.`, {}, { 'retry-after': '1' });
    }
    const status = statusOf(error);
    if (status === 404 || status === 414) return unrouted(this.routes, request.method, request.url);
    if (status === 413) {
      const most = request.routeOptions.bodyLimit / 1024;
      return new Failure(413, `The body is too large: this route takes ${most} KiB.`);
    }
    if (status < 500) return new Failure(status, messageOf(error));
    this.log.error(
      { err: error },
      `${request.method} ${request.routeOptions.url ?? ''} failed: ${messageOf(error)}`,
    );
    return new Failure(500, "Drover failed on this request. The gateway's log says why.");
  }
}

const statusOf = (error: unknown): number =>
  error instanceof HttpException
    ? error.getStatus()
    : ((error as { statusCode?: number } | null)?.statusCode ?? 500);
