import { HOUR, MINUTE } from '@drover/fleet';
import { Random } from '../random';
import { burstyArrivals } from './bursts';
import { ProofQueue } from './proof-queue';

it('counts what waits, runs and was done in the last hour', () => {
  const queue = new ProofQueue();
  queue.post(0, 4);
  queue.complete(MINUTE, queue.claim());
  queue.claim();
  queue.release(queue.claim());
  expect(queue.figures(2 * MINUTE)).toMatchObject({
    pending: 2,
    running: 1,
    arrivals_per_hr: 4,
    completions_per_hr: 1,
    oldest_wait_s: 120,
  });
  expect(queue.figures(2 * HOUR)).toMatchObject({ arrivals_per_hr: 0, completions_per_hr: 0 });
});

it('stays bounded when nobody serves it', () => {
  const queue = new ProofQueue();
  queue.post(0, 5000);
  expect(queue.figures(0).pending).toBe(2000);
});

it('gets its proofs in bursts, starting with one', () => {
  const perHour = Array(48).fill(0);
  for (const at of burstyArrivals(new Random(1), 0)) {
    if (at >= 48 * HOUR) break;
    perHour[Math.floor(at / HOUR)]++;
  }
  expect(Math.min(...perHour.slice(0, 3))).toBeGreaterThan(150);
  expect(perHour.filter((count) => count < 30).length).toBeGreaterThan(10);
});
