import { SUBJECTS } from '@drover/bus';
import { rental } from '../../../../libs/fleet/src/testing/samples';
import { withStreams } from '../../../../test/support/damage';
import { eventually } from '../../../../test/support/eventually';
import { gateway } from '..';
import { call, JOIN, startGateway } from '../testing/gateway';

const OWN = 'test-own-token';

let drover;
beforeAll(async () => {
  const env = { DROVER_MAX_UNCONFIRMED: '5', DROVER_LEGACY_WORKERS: 'true', DROVER_OWN_TOKEN: OWN };
  drover = await startGateway([], env);
});
afterAll(() => drover.stop());

const register = (label, token = JOIN, url = drover.workersUrl) =>
  call(url, token, 'POST', '/register', { label });

it('caps the unconfirmed workers of each shared token, through kills and restarts', async () => {
  const answers = await Promise.all(Array.from({ length: 20 }, (_, n) => register(`C.${n + 1}`)));
  const admitted = answers.flatMap(({ body }, n) => (body.uuid ? { ...body, vast_id: n + 1 } : []));
  expect(admitted).toHaveLength(5);
  const [killed, real] = admitted;
  await drover.admin.kill({ uuid: killed.uuid });
  await drover.send('market.look_up', { vast_id: killed.vast_id, rental: null });

  const restarted = await drover.run(gateway);
  expect(await register('one more', JOIN, (await restarted.active).workersUrl)).toMatchObject({
    status: 429,
    body: { error: expect.stringContaining('Raise DROVER_MAX_UNCONFIRMED') },
  });
  await restarted.stop();
  await eventually(async () =>
    expect((await drover.admin.alerts()).alerts).toContainEqual(
      expect.objectContaining({ key: 'service:unconfirmed_workers:join' }),
    ),
  );
  expect((await register(`C.${real.vast_id}`)).body.uuid).toBe(real.uuid);
  expect((await register('old', null)).status).toBe(200);
  expect((await register('mine', OWN)).status).toBe(200);

  await drover.admin.configure({ image: rental(1).image });
  await drover.send('market.listing', { started_at: Date.now(), rentals: [rental(real.vast_id)] });
  await drover.admin.roster();
  expect([(await register('next')).status, (await register('last')).status]).toEqual([200, 429]);
});

it("lets no flood push out another token's logs or heartbeats, nor a confirmed worker's", async () => {
  const LIMIT = 2 * 2 ** 20;
  await withStreams(drover.nats.url, async (streams) => {
    for (const name of ['LOGS', 'TELEMETRY']) await streams.update(name, { max_bytes: LIMIT });
  });
  const roomy = async () => {
    const replica = await drover.run(gateway, { DROVER_MAX_UNCONFIRMED: '100' });
    return { ...replica, ...(await replica.active) };
  };
  let replica = await roomy();
  async function say({ uuid, token }, text) {
    const post = (...request) => call(replica.workersUrl, token, 'POST', ...request);
    const beat = await post('/heartbeat', { uuid, prover_up: true, cuzk: { text } });
    const push = await post('/api/log-push', text, { 'x-instance-uuid': uuid });
    expect([beat.status, push.status]).toEqual([200, 204]);
  }
  const worker = async (label, token) => ({
    token,
    ...(await register(label, token, replica.workersUrl)).body,
  });

  const launched = await drover.adopt(900);
  await register('C.900', launched.token);
  const quiet = [launched, await worker('C.901', JOIN), await worker('quiet', null)];
  await drover.send('market.listing', {
    started_at: Date.now(),
    rentals: [rental(900), rental(901)],
  });
  for (const one of quiet) await say(one, 'still here');
  await drover.bus.logs.append(SUBJECTS.serviceLogs('test'), []);

  let loud;
  for (let n = 0; n < 16; n++) {
    loud = await worker(`loud-${n}`, JOIN);
    for (let times = 0; times < 3; times++) await say(loud, 'x'.repeat(60_000));
    if (n % 2 === 0) await drover.admin.kill({ uuid: loud.uuid });
    if (n % 8 === 4) replica = await replica.stop().then(roomy);
  }

  for (const { uuid } of quiet) {
    expect(await drover.admin.instanceLogs({ uuid })).toMatchObject([{ text: 'still here' }]);
    expect(await drover.admin.cuzkStatus({ uuid })).toEqual({ text: 'still here' });
  }
  expect(await drover.bus.logs.last(SUBJECTS.serviceLogs('test'))).not.toBeNull();
  expect(await drover.admin.instanceLogs({ uuid: loud.uuid })).not.toEqual([]);
  for (const stream of [drover.bus.logs, drover.bus.telemetry]) {
    expect((await stream.size()).bytes).toBeLessThan(LIMIT / 3);
  }
});
