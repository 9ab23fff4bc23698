import { controller } from '@drover/controller';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { hostname } from 'node:os';
import { text } from 'node:stream/consumers';
import { markLog, withStreams } from '../../../test/support/damage';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { notifier, notifierWith } from '.';

const PATH = '/hooks/T000/very-secret-path';

/** Answers with `replies` in turn, and then with 200. A reply of 'hang' is never given. */
async function startReceiver() {
  const [requests, replies] = [[], []];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const reply = (method === 'POST' && replies.shift()) || [200];
    const body = await text(request);
    requests.push({ method, headers, body, status: reply[0], at: performance.now() });
    if (reply !== 'hang') response.writeHead(...reply).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}${PATH}`;
  return { url, requests, replies, stop: () => server.close().closeAllConnections() };
}

describeWith('nats-server')("the notifier's pages and pings", () => {
  let drover, receiver;
  beforeEach(
    async () =>
      ([drover, receiver] = [
        await startServices([], { DROVER_FLEET_ID: 'prod' }),
        await startReceiver(),
      ]),
  );
  afterEach(async () => {
    receiver.stop();
    await drover.stop();
  });

  const raise = (key, severity = 'warning') =>
    drover.send('service.alert', { key, severity, message: key });
  const delivered = () =>
    receiver.requests
      .filter(({ status, method }) => status === 200 && method === 'POST')
      .map(({ body }) => JSON.parse(body).content.replace(/```\n|\nFrom .*|Drover /gs, ''));
  const expectDelivered = (...messages) =>
    eventually(() => expect(delivered()).toEqual(messages), { timeoutMs: 30_000 });
  const pings = () => receiver.requests.filter(({ method }) => method === 'GET');
  const logged = (words) => eventually(() => expect(JSON.stringify(drover.logged)).toMatch(words));
  /** With both addresses, and a delay of seconds in place of a minute. */
  const startHasty = (pageAfterMs = 1500) =>
    drover.run(notifierWith({ probeEveryMs: 100, pageAfterMs }), {
      DROVER_WEBHOOK_URL: receiver.url,
      DROVER_PING_URL: receiver.url,
    });
  const checkpoint = () => drover.bus.checkpoints.last('checkpoint.notifier.webhook');

  async function start(DROVER_WEBHOOK_URL = receiver.url) {
    const replica = await drover.run(notifier, { DROVER_WEBHOOK_URL });
    await eventually(async () => expect(await checkpoint()).not.toBeNull());
    return replica;
  }

  it('delivers each alert and its end once, across a restart', async () => {
    const first = await start();
    await raise('one', 'critical');
    await expectDelivered('[critical] one');

    await first.stop();
    await drover.send('service.clear_alert', { key: 'one' });
    await raise('two');
    const second = await start();

    await expectDelivered('[critical] one', '[resolved] one', '[warning] two');
    expect(receiver.requests[0].headers['content-type']).toBe('application/json');
    for (const { body } of receiver.requests) expect(body).toContain(`fleet prod on ${hostname()}`);
    await eventually(async () =>
      expect(await second.runtime.metrics.metrics()).toContain('{result="delivered"} 2'),
    );
  });

  it('tells a new webhook only of what still waits for a person, in one message', async () => {
    for (const key of ['read', 'over', 'open']) await raise(key);
    await raise('urgent', 'critical');
    await drover.send('operator.ack_alert', { id: 1 });
    await drover.send('service.clear_alert', { key: 'over' });

    await start();

    await expectDelivered('[critical] urgent\n[warning] open');
  });

  it('sends a backlog as one digest', async () => {
    await (await start()).stop();
    for (const key of 'abcdef') await raise(key);
    await raise('g', 'critical');

    await start();

    await expectDelivered(
      ['[critical] g', ...[...'abcdef'].map((k) => `[warning] ${k}`)].join('\n'),
    );
  });

  it('retries, heeds Retry-After, says that it is failing, and keeps the address secret', async () => {
    receiver.replies.push([429, { 'retry-after': '1' }], [500], [302, { location: '/' }], [404]);
    await start();

    await raise('one');

    await expectDelivered('[warning] one');
    const [first, second] = receiver.requests;
    expect(second.at - first.at).toBeGreaterThan(950);
    const log = async () => JSON.stringify(await drover.bus.log.read());
    await eventually(async () => expect(await log()).toMatch(/alert.cleared.*reach the webhook/));
    await raise('two');
    await expectDelivered('[warning] one', '[warning] two');
    expect(JSON.stringify(drover.logged)).toContain('it answered 429');
    expect(JSON.stringify(drover.logged) + (await log())).not.toContain(PATH);
  });

  it('sends a message that is refused in short, and keeps it if that is refused too', async () => {
    receiver.replies.push([413], [200], [400], [422]);
    await start();

    await raise('stuck:one', 'critical');
    await raise('next');

    await expectDelivered(
      '[critical] stuck\nThe full message was refused. See drover alerts.',
      '[warning] next',
    );
  });

  it('writes the thread while the webhook hangs, and leaves that page to a successor', async () => {
    receiver.replies.push('hang');
    const first = await start();
    await raise('one', 'critical');
    await eventually(() => expect(receiver.requests).toHaveLength(1));
    await raise('two');
    await eventually(async () => expect(await drover.bus.thread.read()).toHaveLength(2));

    // To its successor, this is a crash in mid-call.
    await first.runtime.bus.close();
    await withStreams(drover.nats.url, (all) => all.purge('LEASES', { filter: 'lease.notifier' }));
    await start();

    await expectDelivered('[critical] one', '[warning] two');
  });

  it('tells of a lost tail, and repeats nothing', async () => {
    await start();
    await raise('kept');
    const loseTail = markLog(drover.nats);
    for (const key of ['lost1', 'lost2']) await raise(key);
    await expectDelivered('[warning] kept', '[warning] lost1', '[warning] lost2');

    await loseTail();

    await expectDelivered(...delivered(), expect.stringMatching(/frozen: the log has lost/));
  });

  it('sends the user and password of an address as a header', async () => {
    await raise('one');

    await start(receiver.url.replace('//', '//me:p%40ss@'));

    await expectDelivered('[warning] one');
    expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  it('pages once when the controller is dead, despite a standby and a failed call, and pings only after', async () => {
    await drover.replicas.controller.stop();
    receiver.replies.push([500]);
    await Promise.all([startHasty(500), startHasty(500)]);

    await expectDelivered(expect.stringMatching(/^.critical. No command can be.*controller/));
    expect(pings()).toEqual([]);
    await drover.run(controller);

    await expectDelivered(delivered()[0], expect.stringMatching(/^.resolved. Commands are/));
    await eventually(() => expect(pings()).toHaveLength(1));
  });

  it('pages without NATS', async () => {
    await startHasty(0);
    await eventually(() => expect(pings()).toHaveLength(1));

    drover.nats.pause();

    await expectDelivered(expect.stringMatching(/^.critical. No command can be recorded/));
    expect(receiver.requests.at(-1).body).toMatch(/fleet prod on .*remedies#outage/);
    drover.nats.resume();
  });

  it('does not page for a restart of the controller', async () => {
    await drover.replicas.controller.stop();
    await startHasty(60_000);
    await logged(/Pinging.*controller/);

    await drover.run(controller);
    await raise('later');

    await expectDelivered('[warning] later');
  });

  describe('after a restore', () => {
    const caller = { auth: 'join' };
    const expectBacklog = ({ metrics }, count) =>
      eventually(async () => expect(await metrics.metrics()).toContain(`backlog_events ${count}`));
    let uuid;
    beforeEach(async () => {
      ({ uuid } = await drover.send('worker.register', { caller, label: 'a' }));
      await drover.send('service.freeze', { key: 'restore:1', reason: 'it was restored' });
      await raise('old');
      const { runtime } = await startHasty();
      await logged(/Pinging.*the fleet is frozen/);
      await expectBacklog(runtime, 2);
    });

    it('is silent until it is confirmed', async () => {
      expect(receiver.requests).toEqual([]);

      await drover.send('operator.confirm', {});

      await eventually(() => expect(delivered().join()).toContain('[warning] old'));
      await eventually(() => expect(pings()).toHaveLength(1));
    });

    it('pages once a worker has reported, and still does not ping', async () => {
      await drover.send('worker.heartbeat', { caller, uuid, vitals: { prover_up: false } });

      await expectDelivered(expect.stringMatching(/frozen.*it was restored.*\n.warning. old/));
      expect(pings()).toEqual([]);
    });
  });
});
