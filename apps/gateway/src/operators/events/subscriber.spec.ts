import { Writable } from 'node:stream';
import { LIMITS } from '../../limits';
import { framesOf, Subscriber } from './subscriber';

const event = (seq) => ({ seq, type: 'drover.note.added', data: { note: 'x'.repeat(10_000) } });
const stuck = () => new Writable({ write: () => undefined });

it('drops a reader that falls behind, and keeps one that does not', () => {
  const outputs = [stuck(), new Writable({ write: (_, __, done) => done() })];
  const [slow, quick] = outputs.map((output) => new Subscriber(output, 0));
  for (let seq = 1; seq <= 200; seq++) {
    const events = [event(seq)];
    for (const subscriber of [slow, quick]) subscriber.push(events, Buffer.from(framesOf(events)));
  }
  expect([slow.isGone, quick.isGone]).toEqual([true, false]);
  expect(outputs[0].writableLength).toBeLessThan(LIMITS.subscriberBacklogBytes + 20_000);
});

it('waits for a reader that is catching up, but not for ever', async () => {
  jest.useFakeTimers();
  const subscriber = new Subscriber(stuck(), 0);
  const replaying = subscriber.replay([event(1), event(2)]);
  jest.advanceTimersByTime(29_000);
  expect(subscriber.isGone).toBe(false);
  jest.advanceTimersByTime(1000);
  await replaying;
  expect(subscriber.isGone).toBe(true);
  jest.useRealTimers();
});
