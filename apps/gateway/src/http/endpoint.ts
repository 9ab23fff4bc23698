import {
  PARTS,
  ROUTES,
  successOf,
  type Part,
  type ReplyOf,
  type RequestOf,
  type Route,
  type RouteName,
} from '@drover/api';
import { messageOf } from '@drover/bus';
import { checkInput } from '@drover/fleet';
import {
  applyDecorators,
  createParamDecorator,
  Header,
  HttpCode,
  RequestMapping,
  RequestMethod,
  type ExecutionContext,
  type StreamableFile,
} from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { LIMITS } from '../limits';
import { HttpError } from './errors';

declare module 'fastify' {
  interface FastifyContextConfig {
    route?: Route;
  }
}

export const OK = { ok: true } as const;

/** A file is another form of the same reply, such as CSV. A stream's handler writes its own. */
type Answer<N extends RouteName> = N extends 'eventStream' ? unknown : ReplyOf<N> | StreamableFile;

type Handler<N extends RouteName> = (
  input: RequestOf<N>,
  ...more: never[]
) => Answer<N> | Promise<Answer<N>>;

export const requestIn = (context: ExecutionContext) =>
  context.switchToHttp().getRequest<FastifyRequest>();

const Input = createParamDecorator((route: Route, context) => inputOf(route, requestIn(context)));

/**
 * Makes a method serve a route of the table, which says who may call it. Its first parameter is
 * the checked input, and the compiler holds it to the route's reply.
 */
export function Endpoint<N extends RouteName>(name: N) {
  const route: Route = ROUTES[name];
  const path = route.path.replace(/{(\w+)}/g, ':$1');
  return <H extends Handler<N>>(
    controller: object,
    key: string,
    method: TypedPropertyDescriptor<H>,
  ): void => {
    Input(route)(controller, key, 0);
    applyDecorators(
      RequestMapping({ method: RequestMethod[route.method], path }),
      HttpCode(successOf(route)),
      RouteConfig({ route }),
      ...(route.produces ? [Header('content-type', `${route.produces}; charset=utf-8`)] : []),
    )(controller, key, method);
  };
}

const LONGEST_NAME = 300;

/** A request's parts, checked against its route and joined into one object. */
export function inputOf(route: Route, request: FastifyRequest): object {
  const input = {};
  for (const part of PARTS) {
    const schema = route[part];
    if (schema) Object.assign(input, checked(schema, given(part, route, request)));
  }
  return input;
}

function given(part: Part, route: Route, request: FastifyRequest): unknown {
  if (part !== 'body') return withoutBlanks(request[part] as object);
  const text = (request.body as Buffer | undefined)?.toString() ?? '';
  return route.consumes ? { text } : parseObject(text);
}

/** `?source=&tail=` asks for the defaults. */
const withoutBlanks = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== ''));

function parseObject(text: string): unknown {
  let value: unknown;
  try {
    // Trimming also drops the byte order mark that some editors write.
    value = JSON.parse(text.trim() || '{}');
  } catch (error) {
    throw new HttpError(400, `The body is not JSON: ${messageOf(error)}`);
  }
  if (!isNested(value) || Array.isArray(value)) {
    throw new HttpError(400, 'The body must be a JSON object.');
  }
  const [field] = Object.entries(value).find(([, one]) => nests(one, LIMITS.jsonDepth)) ?? [];
  if (field === undefined) return value;
  const name = field.slice(0, LONGEST_NAME);
  throw new HttpError(400, `${name}: is nested more than ${LIMITS.jsonDepth} deep`);
}

const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null;

const nests = (value: unknown, levels: number): boolean =>
  isNested(value) && (levels === 1 || Object.values(value).some((one) => nests(one, levels - 1)));

function checked(schema: z.ZodObject, value: unknown): object {
  const parsed = checkInput(schema, value);
  if (parsed.problem !== null) throw new HttpError(400, parsed.problem);
  return parsed.data;
}
