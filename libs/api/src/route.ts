import type { Role } from '@drover/fleet';
import { z } from 'zod';

/** Who may call a route. A role includes those below it. */
type Access = 'public' | 'worker' | Role;

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With parameters in braces, as OpenAPI writes them. */
  path: string;
  access: Access;
  summary: string;
  params?: z.ZodObject;
  query?: z.ZodObject;
  /** By their lower-case names. */
  headers?: z.ZodObject;
  body?: z.ZodObject;
  /** The body is plain text, and stands in the input as `text`. */
  consumes?: 'text/plain';
  reply: z.ZodType;
  /** The reply's media type, unless it is JSON. */
  produces?: string;
}

export const successOf = ({ reply }: Route): number =>
  reply instanceof z.ZodUndefined ? 204 : 200;

export const PARTS = ['params', 'query', 'headers', 'body'] as const;
export type Part = (typeof PARTS)[number];

type Sent<R, P extends Part> = R extends Record<P, infer Schema> ? z.input<Schema> : unknown;
type Parsed<R, P extends Part> = R extends Record<P, infer Schema> ? z.output<Schema> : unknown;

/** A route's parameters, query, headers and body in one object, as a caller gives them. */
export type RouteInput<R> = Sent<R, 'params'> &
  Sent<R, 'query'> &
  Sent<R, 'headers'> &
  Sent<R, 'body'>;

/** The same once it has been checked and its defaults are filled in. */
export type RouteRequest<R> = Parsed<R, 'params'> &
  Parsed<R, 'query'> &
  Parsed<R, 'headers'> &
  Parsed<R, 'body'>;

export type RouteReply<R extends Route> = z.output<R['reply']>;

/** On `/healthz`. By it, Drover knows whether its public URL leads to itself. */
export const GATEWAY_HEADER = 'x-drover-gateway';
