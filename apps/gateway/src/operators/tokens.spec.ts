import { createClient, OPERATOR_ROUTES } from '@drover/api';
import { notifier } from '@drover/notifier';
import { gateway } from '..';
import { describeWith } from '../../../../test/support/programs';
import { call, startGateway } from '../testing/gateway';

describeWith('nats-server')('named tokens', () => {
  let drover, otherUrl;
  beforeAll(async () => {
    drover = await startGateway([notifier]);
    otherUrl = (await (await drover.run(gateway)).active).operatorsUrl;
  });
  afterAll(() => drover.stop());

  const make = async (name, role) => (await drover.admin.createToken({ name, role })).token;
  const statusOf = async (token, ...request) => (await call(otherUrl, token, ...request)).status;

  it('are shown once, listed without their secret, and stored only as a hash', async () => {
    const token = await make('ci.bot@ops', 'viewer');

    expect(await createClient({ url: otherUrl, token }).whoami()).toMatchObject({
      name: 'ci.bot@ops',
      role: 'viewer',
    });
    const listed = await drover.admin.tokens();
    expect(listed.tokens).toEqual([
      { name: 'ci.bot@ops', role: 'viewer', created_by: 'admin', created_at: expect.any(String) },
    ]);
    const stored = [await drover.admin.events(), await drover.admin.thread(), drover.logged];
    expect(JSON.stringify(stored)).not.toContain(token.slice(7));
  });

  it.each([
    [{ name: 'CI.bot@ops', role: 'admin' }, 409],
    [{ name: 'Admin', role: 'admin' }, 400],
    [{ name: 'two words', role: 'admin' }, 400],
    [{ name: 'root', role: 'owner' }, 400],
  ])('are refused as %j', async (body, status) => {
    expect((await drover.asAdmin('POST', '/api/tokens', body)).status).toBe(status);
  });

  it('keep an operator from the settings and the tokens, and a viewer from every change', async () => {
    const [operator, viewer] = [await make('oncall', 'operator'), await make('board', 'viewer')];
    const forbidden = async (token) => {
      const names = [];
      for (const [name, { method, path }] of Object.entries(OPERATOR_ROUTES)) {
        if (
          name === 'eventStream' ||
          (token === operator && !/config|token|runbook|confirm/i.test(name))
        )
          continue;
        if ((await statusOf(token, method, path.replace(/{\w+}/, '1'))) === 403) names.push(name);
      }
      return names;
    };
    const changes = Object.keys(OPERATOR_ROUTES).filter(
      (name) => OPERATOR_ROUTES[name].method !== 'GET',
    );

    expect(await forbidden(operator)).toEqual([
      'confirm',
      'configure',
      'configureByPost',
      'setRunbook',
      'tokens',
      'createToken',
      'revokeToken',
    ]);
    expect((await forbidden(viewer)).sort()).toEqual(
      [...changes.filter((name) => !['plan', 'callTool'].includes(name)), 'tokens'].sort(),
    );
  });

  it('sign what they cause, in the log and in the thread', async () => {
    const [uuid, after] = [await drover.boot('signed'), await drover.bus.log.head()];
    const token = await make('night-shift', 'operator');
    const client = createClient({ url: otherUrl, token });

    await client.hold({ uuid });
    await client.drain({ uuid });
    await client.addNote({ machine_id: 7, note: 'Runs hot' });
    await client.say({ text: 'Keep it small.' });
    await call(otherUrl, token, 'POST', '/api/kill', { uuid, by: 'admin' });

    const [, ...caused] = (await client.events({ after })).events;
    expect(caused.map(({ type, data }) => `${type.split('.')[2]} ${data.by}`)).toEqual(
      ['held', 'released', 'draining', 'added', 'given', 'killed'].map(
        (name) => `${name} night-shift`,
      ),
    );
    const { entries } = await client.thread({ tail: 2 });
    expect(entries).toMatchObject([
      { by: 'night-shift' },
      { text: expect.stringMatching(/killed.*\[by night-shift\]$/) },
    ]);
    expect((await client.notes()).notes[0].author).toBe('night-shift');
  });

  it('end at once on another gateway, with their streams and nobody else’s', async () => {
    const [gone, stays] = [await make('leaver', 'admin'), await make('stayer', 'viewer')];
    const [ended, open] = await Promise.all(
      [gone, stays].map((token) =>
        fetch(`${otherUrl}/api/events/stream`, { headers: { authorization: `Bearer ${token}` } }),
      ),
    );

    await drover.admin.revokeToken({ name: 'leaver' });
    await drover.admin.addNote({ machine_id: 8, note: 'After the revocation' });

    expect(await statusOf(gone, 'GET', '/api/fleet')).toBe(401);
    expect(await ended.text()).not.toContain('After the revocation');
    let heard = '';
    for await (const chunk of open.body)
      if ((heard += Buffer.from(chunk)).includes('After the revocation')) break;
    expect(heard).toContain('After the revocation');
    expect((await drover.asAdmin('DELETE', '/api/tokens/leaver')).status).toBe(404);
  });
});
