import { linesAfter, MOST_LINES } from './logs';

const log = Array.from({ length: MOST_LINES + 50 }, (_, n) => ({
  ts: Math.floor(n / 7),
  src: 'cuzk',
  text: `part ${n % 7}`,
}));
const tailOf = (lines) => async (count) => lines.slice(-count);

it.each([0, 1, 199, 200, 201, MOST_LINES - 1])('finds %d new lines, each once', async (count) => {
  const known = log.length - count;
  expect(await linesAfter(log[known - 1], tailOf(log))).toEqual({
    lines: log.slice(known),
    skipped: false,
  });
});

it('gives the whole of a log that was empty', async () => {
  const lines = log.slice(0, 300);
  expect(await linesAfter(undefined, tailOf(lines))).toEqual({ lines, skipped: false });
});

it('says so when more has come than can be fetched', async () => {
  expect(await linesAfter(log[0], tailOf(log))).toEqual({ lines: log.slice(50), skipped: true });
});
