import { Subject } from 'rxjs';
import { repeat } from './repeat';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it('sleeps through a pause, and measures it anew when it changes', async () => {
  const [changes, turn, everyMs] = [new Subject(), jest.fn(async () => {}), jest.fn()];
  everyMs.mockReturnValue(Infinity);
  const loop = repeat({ what: 'Counting', log: console, everyMs, changes }, turn);
  await jest.advanceTimersByTimeAsync(0);
  everyMs.mockClear();

  await jest.advanceTimersByTimeAsync(50_000);
  expect(everyMs).not.toHaveBeenCalled();

  everyMs.mockReturnValue(60_000);
  changes.next(null);
  await jest.advanceTimersByTimeAsync(9999);
  expect(turn).toHaveBeenCalledTimes(1);
  await jest.advanceTimersByTimeAsync(1);
  expect(turn).toHaveBeenCalledTimes(2);

  await loop.stop();
  expect([jest.getTimerCount(), changes.observed]).toEqual([0, false]);
});
