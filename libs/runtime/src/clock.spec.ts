import os from 'node:os';
import { readClocks } from './clock';

afterEach(() => jest.restoreAllMocks());

it.each([
  ['forwards', 3_600_000],
  ['backwards', -3_600_000],
])('shows at once a wall clock that is stepped %s', (_, step) => {
  jest.spyOn(os, 'uptime').mockReturnValue(500);
  const now = jest.spyOn(Date, 'now').mockReturnValue(1e12);
  const before = readClocks();

  now.mockReturnValue(1e12 + 100);
  expect(readClocks()).toEqual({ wall: before.wall + 100, monotonic: before.monotonic + 100 });
  now.mockReturnValue(1e12 + step);
  expect(readClocks()).toEqual({ wall: before.wall + step, monotonic: before.monotonic });
});
