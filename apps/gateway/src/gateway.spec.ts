import { agent } from '@drover/agent';
import { GATEWAY_HEADER } from '@drover/api';
import { SetupError } from '@drover/config';
import { controller } from '@drover/controller';
import { projector } from '@drover/projector';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { eventually } from '../../../test/support/eventually';
import { freePort } from '../../../test/support/ports';
import { gateway } from '.';
import { LIMITS } from './limits';
import { ADMIN, call, checkedClient, JOIN, startGateway } from './testing/gateway';

let drover;
beforeAll(async () => (drover = await startGateway()));
afterAll(() => drover.stop());

it('shows at once what another gateway has acknowledged', async () => {
  const second = await drover.run(gateway);
  const admin = checkedClient({ url: (await second.active).operatorsUrl, token: ADMIN });
  for (let n = 0; n < 20; n++) {
    const { uuid } = await drover.worker.register({ label: `fresh-${n}` });
    expect((await admin.status())[0].uuid).toBe(uuid);
  }
  await second.stop();
});

it('lets deadlines run', async () => {
  const uuid = await drover.boot('silent');
  await drover.admin.configure({ heartbeat_timeout_s: 1 });
  await eventually(async () => {
    expect((await drover.admin.instance({ uuid })).kill_cause).toBe('unhealthy');
  });
  await drover.admin.configure({ heartbeat_timeout_s: 600 });
});

it('tells an agent with nothing to do from one that is away, and asks it for a diagnosis', async () => {
  const source = async () => (await drover.admin.overview()).sources.at(-1);
  expect(await source()).toMatchObject({ name: 'agent', stale: true });
  const replica = await drover.run(agent);
  await eventually(async () =>
    expect(await source()).toMatchObject({ stale: false, problem: null }),
  );
  const uuid = await drover.boot('diagnosed');
  expect((await drover.admin.diagnose({ uuid })).finding.found_by).toBe('signature');
  await expect(drover.admin.diagnose({ uuid: 'nobody' })).rejects.toMatchObject({ status: 404 });
  await replica.stop();
});

it('names a port that is in use, and leaves the other one free', async () => {
  const [free, taken] = [`127.0.0.1:${await freePort()}`, new URL(drover.operatorsUrl).host];
  const clash = await drover.run(gateway, { DROVER_LISTEN: free, DROVER_UI_LISTEN: taken });
  await expect(clash.active).rejects.toThrow(SetupError);
  await expect(clash.active).rejects.toThrow(
    `The operators' port ${taken} is in use. Choose another with DROVER_UI_LISTEN.`,
  );
  await expect(fetch(`http://${free}/healthz`)).rejects.toThrow();
});

it('finishes the request in hand when it stops, and ends its streams', async () => {
  const leaving = await drover.run(gateway);
  const { workersUrl, operatorsUrl } = await leaving.active;
  const stream = await fetch(`${operatorsUrl}/api/events/stream`, {
    headers: { authorization: `Bearer ${ADMIN}` },
  });
  const slow = request(`${workersUrl}/register`, {
    method: 'POST',
    headers: { authorization: `Bearer ${JOIN}`, expect: '100-continue' },
  });
  await once(slow, 'continue');

  const stopped = leaving.stop();
  await stream.text();
  slow.end('{"label":"just in time"}');
  const [response] = await once(slow, 'response');
  expect(response.resume().statusCode).toBe(200);
  await stopped;
});

it('closes a request that trickles in, and keeps an event stream open', async () => {
  const limit = jest.replaceProperty(LIMITS, 'requestMs', 600);
  const strict = await drover.run(gateway);
  const { workersUrl, operatorsUrl } = await strict.active;
  limit.restore();
  const events = await fetch(`${operatorsUrl}/api/events/stream`, {
    headers: { authorization: `Bearer ${ADMIN}` },
  });

  async function trickle(url, start) {
    const socket = connect(Number(new URL(url).port), '127.0.0.1').resume();
    socket.on('error', () => undefined).write(start);
    const timer = setInterval(() => socket.write('x'), 50);
    await new Promise((resolve) => socket.once('close', resolve));
    clearInterval(timer);
  }
  const head = (path, token) =>
    `POST ${path} HTTP/1.1\r\nhost: a\r\ncontent-length: 99999\r\nauthorization: Bearer ${token}`;
  const began = performance.now();
  await Promise.all([
    trickle(workersUrl, head('/register', JOIN)),
    trickle(workersUrl, `${head('/register', JOIN)}\r\n\r\n`),
    trickle(workersUrl, `${head('/register', 'wrong')}\r\n\r\n`),
    trickle(operatorsUrl, `${head('/api/kill', 'wrong')}\r\n\r\n`),
  ]);
  expect(performance.now() - began).toBeLessThan(10_000);

  await drover.boot('after the trickle');
  let heard = '';
  for await (const text of events.body.pipeThrough(new TextDecoderStream())) {
    if ((heard += text).includes('after the trickle')) break;
  }
  expect(heard).toContain('after the trickle');
  await strict.stop();
});

it('serves workers without the projector, and tells operators what is away', async () => {
  await drover.replicas.projector.stop();
  const uuid = await drover.boot('unprojected');
  const { status, body } = await drover.asAdmin('GET', '/api/fleet');
  expect([status, body.error]).toEqual([503, expect.stringContaining('projector')]);
  expect((await drover.admin.events({ uuid })).events).toHaveLength(4);
  const [, lag] = /lag_events{consumer="projector"} (\d+)/.exec(await drover.admin.metrics());
  expect(Number(lag)).toBeGreaterThanOrEqual(4);
  await expect(drover.admin.diagnose({ uuid })).rejects.toThrow(/agent is not running/);

  await drover.send('service.alert', { key: 'away', severity: 'warning', message: 'It is away.' });
  const [{ id }] = (await drover.admin.alerts()).alerts;
  await drover.admin.ackAlert({ id });
  expect((await drover.admin.alerts()).alerts[0]).toMatchObject({ id, acked: true });

  await drover.run(projector);
  await eventually(async () =>
    expect((await drover.admin.instance({ uuid })).state).toBe('running'),
  );
});

it('starts and reads without the controller, and is not ready without NATS', async () => {
  await drover.replicas.controller.stop();
  const { workersUrl, operatorsUrl } = await (await drover.run(gateway)).active;
  const refused = await call(workersUrl, JOIN, 'POST', '/register', { label: 'early' });
  expect([refused.status, refused.body.error]).toEqual([
    503,
    expect.stringContaining('controller'),
  ]);
  await eventually(async () => {
    expect((await call(operatorsUrl, ADMIN, 'GET', '/api/fleet')).status).toBe(200);
  });
  await (
    await drover.run(controller)
  ).active;

  const status = async (path) => (await call(operatorsUrl, null, 'GET', path)).status;
  const id = async () => (await fetch(`${workersUrl}/healthz`)).headers.get(GATEWAY_HEADER);
  await eventually(async () => expect(await id()).not.toBeNull());
  await drover.nats.kill();
  expect([await status('/healthz'), await status('/readyz')]).toEqual([200, 503]);
  await eventually(async () => expect(await id()).toBeNull());
  await drover.nats.restart();
  await eventually(async () => expect(await status('/readyz')).toBe(200));
});
