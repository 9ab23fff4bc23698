import {
  ROUTES,
  successOf,
  type ReplyOf,
  type RequestOf,
  type Route,
  type RouteName,
} from '@drover/api';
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
import { inputOf } from './input';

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
