import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { markLog } from '../../../test/support/damage';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { notifier } from '.';

const PATH = '/hooks/T000/very-secret-path';

/** Answers with `replies` in turn, and then with 200. A reply of 'hang' is never given. */
async function startReceiver() {
  const [requests, replies] = [[], []];
  const server = createServer(async (request, response) => {
    const reply = replies.shift() ?? [200];
    const { method, headers } = request;
    const body = await text(request);
    requests.push({ method, headers, body, status: reply[0], at: performance.now() });
    if (reply !== 'hang') response.writeHead(...reply).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}${PATH}`;
  return { url, requests, replies, stop: () => server.close().closeAllConnections() };
}

describeWith('nats-server')('the notifier and the outside', () => {
  let drover, receiver;
  beforeEach(async () => ([drover, receiver] = [await startServices(), await startReceiver()]));
  afterEach(async () => {
    receiver.stop();
    await drover.stop();
  });

  const raise = (key, severity = 'warning') =>
    drover.send('service.alert', { key, severity, message: key });
  const delivered = () =>
    receiver.requests
      .filter(({ status }) => status === 200)
      .map(({ body }) => JSON.parse(body).content.replace(/```\n|\n```|Drover /g, ''));
  const expectDelivered = (...messages) =>
    eventually(() => expect(delivered()).toEqual(messages), { timeoutMs: 30_000 });
  const bookmark = () => drover.bus.checkpoints.last('checkpoint.notifier.webhook');

  async function start(DROVER_WEBHOOK_URL = receiver.url) {
    const replica = await drover.run(notifier, { DROVER_WEBHOOK_URL });
    await eventually(async () => expect(await bookmark()).not.toBeNull());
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

  it('does not let a message that is refused block the next', async () => {
    receiver.replies.push([400]);
    await start();

    await raise('refused');
    await raise('next');

    await expectDelivered('[warning] next');
  });

  it('writes the thread while the webhook hangs, with the alert already claimed', async () => {
    receiver.replies.push('hang');
    await start();
    await raise('one');
    await eventually(() => expect(receiver.requests).toHaveLength(1));

    await raise('two');

    await eventually(async () => expect(await drover.bus.thread.read()).toHaveLength(2));
    const [one] = await drover.bus.log.journal.read({ filter: 'fleet.alert.raised' });
    expect((await bookmark()).value.value.seq).toBeGreaterThanOrEqual(one.seq);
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

  it('pings only while the controller answers', async () => {
    const first = await drover.run(notifier, { DROVER_PING_URL: receiver.url });
    await eventually(() => expect(receiver.requests).toMatchObject([{ method: 'GET' }]));
    await first.stop();
    await drover.replicas.controller.stop();

    await drover.run(notifier, { DROVER_PING_URL: receiver.url });

    await eventually(() => expect(JSON.stringify(drover.logged)).toMatch(/Pinging.*controller/));
    expect(receiver.requests).toHaveLength(1);
  });
});
