import type { Route } from '../route';
import { ROUTES, type InputOf, type ReplyOf, type RouteName } from '../routes';
import type { ApiEvent } from '../shapes/events';
import { follow, type FollowOptions } from './follow';
import { send, type Connection } from './request';

interface CallOptions {
  signal?: AbortSignal;
}

type Call<N extends RouteName> =
  object extends InputOf<N>
    ? (input?: InputOf<N>, options?: CallOptions) => Promise<ReplyOf<N>>
    : (input: InputOf<N>, options?: CallOptions) => Promise<ReplyOf<N>>;

export type Client = { [N in Exclude<RouteName, 'eventStream'>]: Call<N> } & {
  costsCsv: (input?: Omit<InputOf<'costs'>, 'format'>) => Promise<string>;
  follow: (options?: FollowOptions) => AsyncGenerator<ApiEvent>;
};

/** One method for each route, such as `client.kill({ uuid })`. Failures are thrown as `ApiError`. */
export function createClient(connection: Connection): Client {
  const call =
    (route: Route) =>
    async (input = {}, { signal }: CallOptions = {}): Promise<unknown> => {
      const response = await send(connection, route, input, signal);
      if (response.status === 204) return undefined;
      return response.headers.get('content-type')?.includes('json')
        ? response.json()
        : response.text();
    };
  const { eventStream, ...routes } = ROUTES;
  return {
    ...Object.fromEntries(Object.entries(routes).map(([name, route]) => [name, call(route)])),
    costsCsv: (input) => call(ROUTES.costs)({ ...input, format: 'csv' }),
    follow: (options) => follow(connection, options),
  } as Client;
}
