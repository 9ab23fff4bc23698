import { rental } from '../../../../libs/fleet/src/testing/samples';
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
