import type { RouteInput, RouteReply, RouteRequest } from '../route';
import { AGENT_ROUTES } from './agent';
import { FLEET_ROUTES } from './fleet';
import { MACHINE_ROUTES } from './machines';
import { ROLLOUT_ROUTES } from './rollout';
import { roster } from './roster';
import { MONITORING_ROUTES } from './monitoring';
import { TOKEN_ROUTES } from './tokens';
import { healthz, WORKER_ROUTES } from './workers';

export type { Page } from './page';
export { WORKER_ROUTES };

export const OPERATOR_ROUTES = {
  ...FLEET_ROUTES,
  roster,
  ...MACHINE_ROUTES,
  ...AGENT_ROUTES,
  ...ROLLOUT_ROUTES,
  ...MONITORING_ROUTES,
  ...TOKEN_ROUTES,
  healthz,
};

/** Every route of both ports: the source of the types, the validation, OpenAPI and the client. */
export const ROUTES = { ...WORKER_ROUTES, ...OPERATOR_ROUTES };

type Routes = typeof ROUTES;
export type RouteName = keyof Routes;

export type InputOf<N extends RouteName> = RouteInput<Routes[N]>;
export type RequestOf<N extends RouteName> = RouteRequest<Routes[N]>;
export type ReplyOf<N extends RouteName> = RouteReply<Routes[N]>;
