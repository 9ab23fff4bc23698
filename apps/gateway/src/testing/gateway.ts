import { createClient, ROUTES } from '@drover/api';
import { newInstanceToken, tokenHash } from '@drover/config';
import { rentalLabel } from '@drover/fleet';
import { projector } from '@drover/projector';
import { randomUUID } from 'node:crypto';
import { gateway } from '..';
import { rental } from '../../../../libs/fleet/src/testing/samples';
import { SECRETS, startServices } from '../../../../test/support/services';

export const ADMIN = SECRETS.DROVER_ADMIN_TOKEN;
export const VIEWER = SECRETS.DROVER_VIEWER_TOKEN;
export const JOIN = SECRETS.DROVER_JOIN_TOKEN;

/** One request, with a body that is sent as it is if it is text. */
export async function call(url, token, method, path, body = undefined, headers = {}) {
  const response = await fetch(url + path, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
  const { status } = response;
  return { status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

/** A client that also fails if a reply is not what the table, and so OpenAPI, says it is. */
export function checkedClient(connection) {
  const client = createClient(connection);
  const checked = Object.keys(ROUTES).map((name) => [
    name,
    async (input) => {
      const reply = await client[name](input);
      ROUTES[name].reply.parse(reply);
      return reply;
    },
  ]);
  return { ...client, ...Object.fromEntries(checked) };
}

/** A gateway with the controller, the projector and any other services, and ways to call it. */
export async function startGateway(more = [], env = {}) {
  const system = await startServices([projector, ...more, gateway], env);
  const { workersUrl, operatorsUrl } = system.apps.gateway;
  const worker = checkedClient({ url: workersUrl, token: JOIN });
  return {
    ...system,
    workersUrl,
    operatorsUrl,
    worker,
    admin: checkedClient({ url: operatorsUrl, token: ADMIN }),
    asWorker: (...request) => call(workersUrl, JOIN, ...request),
    asAdmin: (...request) => call(operatorsUrl, ADMIN, ...request),
    /** Gives a rental of this fleet's to the controller as a listing would, with its own token. */
    async adopt(vast_id) {
      const uuid = randomUUID();
      const token = newInstanceToken(uuid);
      const { fleet_id } = await system.send('controller.create_fleet', { fleet_id: 'test' });
      const row = { label: rentalLabel(fleet_id, uuid), token_sha256: tokenHash(token) };
      await system.send('market.look_up', { vast_id, rental: rental(vast_id, row) });
      await system.send('operator.confirm', {});
      return { uuid, token };
    },
    /** Takes a worker with the join token all the way to `running`. */
    async boot(label, rate = 60) {
      const { uuid } = await worker.register({ label });
      await worker.benchDone({ uuid, rate });
      await worker.running({ uuid });
      return uuid;
    },
  };
}
