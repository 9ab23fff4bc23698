import { createClient } from '@drover/api';
import { EVENTS } from '@drover/fleet';
import { setMaxListeners } from 'node:events';
import { markLog } from '../../../../../test/support/damage';
import { eventually } from '../../../../../test/support/eventually';
import { freePort } from '../../../../../test/support/ports';
import { gateway } from '../..';
import { ADMIN, startGateway } from '../../testing/gateway';

let drover, stopping;
beforeAll(async () => {
  drover = await startGateway();
  await drover.boot('first');
});
beforeEach(() => {
  stopping = new AbortController();
  setMaxListeners(100, stopping.signal);
});
afterEach(() => stopping.abort());
afterAll(() => drover.stop());

const seqs = (events) => events.map(({ seq }) => seq);

/** Gathers events in the background, from the moment that it resolves. */
function follow(client, options = {}) {
  const heard = { events: [], connections: [] };
  return new Promise((resolve, reject) => {
    const onConnection = (connected) => {
      heard.connections.push(connected);
      resolve(heard);
    };
    const gather = async () => {
      const events = client.follow({ ...options, onConnection, signal: stopping.signal });
      for await (const event of events) heard.events.push(event);
    };
    gather().catch(reject);
  });
}

const expectToHear = (heard, query) =>
  eventually(async () => expect(heard.events).toEqual((await drover.admin.events(query)).events));

it('pages through the log', async () => {
  const uuid = await drover.boot('paged');
  const head = await drover.bus.log.head();
  const page = async (query) => seqs((await drover.admin.events(query)).events);
  expect(await page({ after: 1, limit: 2 })).toEqual([2, 3]);
  expect(await page({ limit: 5000 })).toHaveLength(head);
  expect(await page({ after: head })).toEqual([]);
  expect(await page({ tail: 2 })).toEqual([head - 1, head]);
  await drover.boot('later');
  expect(await page({ uuid, tail: 2 })).toEqual([head - 1, head]);
});

it('resumes from Last-Event-ID rather than from the address', async () => {
  const { body } = await fetch(`${drover.operatorsUrl}/api/events/stream?after=0`, {
    headers: { authorization: `Bearer ${ADMIN}`, 'last-event-id': '3' },
  });
  let text = '';
  for await (const piece of body.pipeThrough(new TextDecoderStream())) {
    if ((text += piece).includes('data:')) break;
  }
  expect(text).toMatch(/^:.*\n\nid: 4\ndata: {"seq":4,"specversion":"1.0"/);
});

it('gives every event once to subscribers that join while they are being written', async () => {
  const writing = (async () => {
    for (let n = 0; n < 30; n++) await drover.boot(`busy-${n}`);
  })();
  const subscribers = [];
  for (let n = 0; n < 30; n++) subscribers.push(await follow(drover.admin, { after: n % 5 }));
  await writing;
  for (const [n, heard] of subscribers.entries()) await expectToHear(heard, { after: n % 5 });

  stopping.abort();
  await eventually(async () => {
    expect(await drover.admin.metrics()).toContain('\ndrover_event_subscribers 0');
  });
});

it('follows one instance', async () => {
  const { uuid } = await drover.worker.register({ label: 'watched' });
  const heard = await follow(drover.admin, { after: 0, uuid });
  await drover.boot('ignored');
  await drover.admin.kill({ uuid });
  await expectToHear(heard, { uuid });
  expect(heard.events).toHaveLength(2);
});

it('begins now, and misses nothing while its gateway or NATS restarts', async () => {
  const env = { DROVER_UI_LISTEN: `127.0.0.1:${await freePort()}` };
  const replica = await drover.run(gateway, env);
  const client = createClient({ url: (await replica.active).operatorsUrl, token: ADMIN });
  const after = await drover.bus.log.head();
  const heard = await follow(client);

  await replica.stop();
  await drover.boot('unseen');
  await drover.run(gateway, env);
  await expectToHear(heard, { after });
  expect(heard.connections.slice(0, 2)).toEqual([true, false]);

  await drover.nats.restart();
  await eventually(() => drover.boot('afterwards'));
  await expectToHear(heard, { after });
});

it('gives up on a wrong token', async () => {
  const client = createClient({ url: drover.operatorsUrl, token: 'wrong' });
  await expect(follow(client)).rejects.toMatchObject({ status: 401 });
});

it('describes each event, and the subject that it is really on', async () => {
  const { channels } = await drover.admin.asyncapi();
  expect(Object.keys(channels)).toEqual(Object.keys(EVENTS));
  for (const { subject, value } of await drover.bus.log.stream.read()) {
    const { address, messages } = channels[value.type];
    expect(address.replace('{id}', value.subject)).toBe(subject);
    expect(value.data).toEqual(expect.objectContaining(EVENTS[value.type].parse(value.data)));
    expect(Object.keys(value).sort()).toEqual(messages.event.payload.required.sort());
  }
});

describe('a subscriber whose events a restore has undone', () => {
  let heard, place, shared, notice;
  beforeAll(async () => {
    stopping = new AbortController();
    shared = (await drover.bus.log.read()).at(-1);
    const loseTail = markLog(drover.nats);
    const following = stopping;
    heard = await follow(drover.admin);
    for (const label of ['lost-1', 'lost-2', 'lost-3']) await drover.boot(label);
    await expectToHear(heard, { after: shared.seq });
    place = heard.events.splice(0).at(-1);
    notice = { type: 'drover.log.diverged', seq: shared.seq, time: shared.time };
    await loseTail();
    await expectMoreThanTheNotice();
    following.abort();
  });
  const expectMoreThanTheNotice = () =>
    eventually(() => expect(heard.events.length).toBeGreaterThan(1));
  const toldAndFrozen = () => [notice, { type: 'drover.fleet.frozen', seq: shared.seq + 1 }];

  it('is told by the client, which then gives the freeze', () => {
    expect(heard.events.slice(0, 2)).toMatchObject(toldAndFrozen());
  });

  it('is told by its number alone, while that is past the end', async () => {
    const { events } = await drover.admin.events({ after: place.seq + 100, limit: 2 });
    expect(events).toMatchObject(toldAndFrozen());
  });

  it('is told in a page and on the stream, once the log has grown past it', async () => {
    for (let n = 0; (await drover.bus.log.head()) <= place.seq; n++) await drover.boot(`new-${n}`);
    const after = `${place.seq}@${place.time}`;

    expect((await drover.admin.events({ after, limit: 2 })).events).toMatchObject(toldAndFrozen());
    const told = await firstFrames(after);
    expect(told.events.slice(0, 2)).toMatchObject(toldAndFrozen());

    await drover.boot('next');
    const { events } = await firstFrames(told.lastEventId);
    expect(events[0].seq).toBe(told.events.at(-1).seq + 1);
  });

  /** Reads as an EventSource does, up to the first place after a stored event. */
  async function firstFrames(lastEventId) {
    const { body } = await fetch(`${drover.operatorsUrl}/api/events/stream`, {
      headers: { authorization: `Bearer ${ADMIN}`, 'last-event-id': lastEventId },
    });
    let [text, read] = ['', null];
    for await (const piece of body.pipeThrough(new TextDecoderStream())) {
      if ((read = /^[^]*?"drover\/controller"[^]*?\nid: (.*)\n\n/.exec((text += piece)))) break;
    }
    const events = [...read[0].matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
    return { events, lastEventId: read[1] };
  }
});
