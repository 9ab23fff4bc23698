import type { Problem, Route } from '@drover/api';
import { messageOf, Unavailable, type Outcome } from '@drover/bus';
import type { Refusal, RefusalCode } from '@drover/fleet';
import type { Log } from '@drover/runtime';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';

/** An answer other than success, in the caller's terms. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: Omit<Problem, 'error'> = {},
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export const notFound = (message: string) => new HttpError(404, message, { code: 'not_found' });

export const tooMany = (message: string, waitS: number) =>
  new HttpError(429, message, {}, { 'retry-after': String(Math.max(1, Math.ceil(waitS))) });

/** Every other refusal is a rule's, and gets 409. */
const STATUS: Partial<Record<RefusalCode, number>> = {
  invalid: 400,
  forbidden: 403,
  not_found: 404,
  label_freed: 503,
  market_unreadable: 503,
};

/** The controller's reply. Its refusal is thrown. */
export function accepted<Reply>(outcome: Outcome<Reply>): Reply {
  if (outcome.ok) return outcome.reply;
  throw refused(outcome.refusal);
}

export const refused = ({ message, ...details }: Refusal) =>
  new HttpError(STATUS[details.code] ?? 409, message, details);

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

  private explain(error: unknown, request: FastifyRequest): HttpError {
    if (error instanceof HttpError) return error;
    if (error instanceof Unavailable) {
      return new HttpError(503, `${error.message} Try again shortly.`, {}, { 'retry-after': '1' });
    }
    const status = statusOf(error);
    if (status === 404 || status === 414) return unrouted(this.routes, request.method, request.url);
    if (status === 413) {
      const most = request.routeOptions.bodyLimit / 1024;
      return new HttpError(413, `The body is too large: this route takes ${most} KiB.`);
    }
    if (status < 500) return new HttpError(status, messageOf(error));
    this.log.error(
      { err: error },
      `${request.method} ${request.routeOptions.url ?? ''} failed: ${messageOf(error)}`,
    );
    return new HttpError(500, "Drover failed on this request. The gateway's log says why.");
  }
}

const statusOf = (error: unknown): number =>
  error instanceof HttpException
    ? error.getStatus()
    : ((error as { statusCode?: number } | null)?.statusCode ?? 500);

const LONGEST_PATH_SHOWN = 200;

/** Why no route took a request: a wrong method, a parameter left out, or an unknown path. */
function unrouted(routes: Route[], method: string, url: string): HttpError {
  const [path = ''] = url.split('?', 1);
  const shown = path.slice(0, LONGEST_PATH_SHOWN);
  const here = routes.filter((route) => fits(route.path, path));
  if (here.length === 0) return new HttpError(404, `There is no route ${shown} on this port.`);

  const meant = here.find((route) => route.method === method);
  if (meant) {
    const [name] = Object.keys(meant.params?.shape ?? {});
    return new HttpError(400, `${name ?? 'path'}: is missing or too long in ${meant.path}`);
  }
  const allow = here.map((route) => route.method).join(', ');
  return new HttpError(405, `${shown} takes ${allow}, not ${method}.`, {}, { allow });
}

function fits(template: string, path: string): boolean {
  const [wanted, given] = [template.split('/'), path.split('/')];
  return (
    wanted.length === given.length &&
    wanted.every((segment, index) => segment.startsWith('{') || segment === given[index])
  );
}
