import { Pacer } from './pacer';

let pacer;
const pause = () => pacer.resumesAt - Date.now();

beforeEach(() => {
  jest.useFakeTimers();
  pacer = new Pacer();
});

afterEach(() => jest.useRealTimers());

it('leaves no gaps while nobody complains', async () => {
  expect(await Promise.all([pacer.turn('create'), pacer.turn('create')])).toEqual([true, true]);
});

it('gives one time for the end of a pause, until the wall clock is stepped', () => {
  pacer.slowDown(120_000);
  const { resumesAt } = pacer;
  // The two clocks do not tick together.
  jest.setSystemTime(Date.now() + 1);
  expect(pacer.resumesAt).toBe(resumesAt);

  jest.setSystemTime(Date.now() - 3_600_000);
  expect(pause()).toBe(120_000);
});

it('backs off further with each complaint, up to a limit, until a call is accepted', () => {
  const pauses = Array.from({ length: 7 }, () => {
    pacer.slowDown(null);
    pacer.slowDown(null);
    const wait = pause();
    jest.advanceTimersByTime(wait);
    return wait / 1000;
  });
  expect(pauses).toEqual([1, 2, 4, 8, 16, 30, 30]);
  pacer.noteAccepted();
  pacer.slowDown(null);
  expect(pause()).toBe(1000);
});

it('does not hold destroys back for hours', () => {
  pacer.slowDown(86_400_000);
  expect(pause()).toBe(300_000);
});

it('releases the most urgent first, and stops at a second complaint', async () => {
  const released = [];
  pacer.slowDown(1000);
  for (const priority of ['read', 'create', 'look_up', 'destroy']) {
    void pacer.turn(priority).then(() => released.push(priority));
  }
  await jest.advanceTimersByTimeAsync(1000);
  pacer.slowDown(5000);
  await jest.advanceTimersByTimeAsync(4999);
  expect(released).toEqual(['destroy']);
  await jest.advanceTimersByTimeAsync(1000);
  expect(released).toEqual(['destroy', 'look_up', 'create', 'read']);
});

it('turns a waiting call away once the pause outlasts its deadline', async () => {
  pacer.slowDown(1000);
  const turn = pacer.turn('read', performance.now() + 2000);
  pacer.slowDown(3000);
  expect(await turn).toBe(false);
});
