import { interval, merge, NEVER, take, timer } from 'rxjs';
import { routinePauseMs, settled } from './scheduler';

/** When the agent wakes, in virtual milliseconds. */
function wakes(news, debounceMs = () => 1000): number[] {
  const times = [];
  const start = Date.now();
  settled(merge(news, NEVER), debounceMs).subscribe(() => times.push(Date.now() - start));
  jest.runAllTimers();
  return times;
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const at = (...times) => merge(...times.map((time) => timer(time)));

it('wakes one debounce after the last piece of news', () => {
  expect(wakes(at(100, 60_000, 60_400, 61_200))).toEqual([1100, 62_200]);
});

it('is not starved by a steady trickle, and misses none of it', () => {
  expect(wakes(interval(700).pipe(take(20)))).toEqual([5700, 11_300, 15_000]);
});

it('wakes a dozen times for a thousand transitions in a minute', () => {
  expect(wakes(interval(60).pipe(take(1000)))).toHaveLength(12);
});

it('follows a debounce that is shortened while it waits', () => {
  const start = Date.now();
  expect(wakes(at(0, 500), () => (Date.now() - start < 500 ? 3_600_000 : 1000))).toEqual([1500]);
});

it.each([
  [300, 900, 15_000],
  [3600, 60, 3000],
  [3600, 1, 1000],
  [2, 900, 2000],
])(
  'with a timer of %i s and an idle limit of %i s, looks every %i ms',
  (agent_interval_s, scale_down_after_s, pause) => {
    expect(routinePauseMs({ agent_interval_s, scale_down_after_s })).toBe(pause);
  },
);
