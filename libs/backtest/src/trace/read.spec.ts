import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { tempDir } from '../../../../test/support/temp';
import { parseTrace, readTrace } from './read';

const read = (text: string, format = {}) => parseTrace(Buffer.from(text), format);
const CLEAN =
  'time,count\n2026-03-13T23:00:00Z,1.5\n2026-03-13T23:30:00Z,1200\n2026-03-14T00:00:00Z,0\n';
const TRACE = {
  start: Date.UTC(2026, 2, 13, 23),
  bucket_min: 30,
  counts: [1.5, 1200, 0],
  gaps: [],
};
const withTimes = (...times) => times.map((time, at) => `${time};${TRACE.counts[at]}`).join('\n');

describe('a trace as people save it', () => {
  it.each([
    ['clean', CLEAN],
    [
      'semicolons and decimal commas',
      CLEAN.replaceAll(',', ';').replace('1.5', '1,5').replace('1200', '1.200'),
    ],
    ['quoted decimal commas', CLEAN.replace('1.5', '"1,5"')],
    ['grouped thousands', CLEAN.replace('1200', '"1,200"')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['a title and blank rows', `Proofs, March 2026\n\n${CLEAN.replaceAll('\n', '\n,\n\n')}`],
    ['no header', CLEAN.replace(/.*\n/, '')],
    ['another header', CLEAN.replace('time,count', ' Timestamp , ARRIVALS')],
    ['the count first', CLEAN.replace(/(.+),(.+)/g, '$2,$1')],
    ['a column of row numbers', CLEAN.replace(/^2026/gm, '7,2026').replace('time', 'id,time')],
    ['date and time apart', CLEAN.replaceAll('T', ',').replace('time', 'date,time')],
    ['unsorted rows', CLEAN.split('\n').slice(1).reverse().join('\n')],
    ['day first', withTimes('13/03/2026 23:00', '13/03/2026 23:30', '14/03/2026')],
    ['dots', withTimes('13.3.26 23:00', '13.3.26 23:30', '14.3.26 00:00')],
    ['month first', withTimes('3/13/2026 11:00 PM', '3/13/2026 11:30 PM', '3/14/2026 12:00 AM')],
    [
      'month names',
      withTimes('Fri, 13 Mar 2026 23:00 GMT', 'March 13, 2026 23:30', '14-Mar-26 0:00'),
    ],
    [
      'zones',
      withTimes('2026-03-14 00:00+01', '2026-03-13 18:30:00.000-05:00', '2026/03/14 00:00 UTC'),
    ],
    ['epoch times', withTimes(1773442800, 1773444600000, 1773446400)],
  ])('%s', (_, text) => {
    expect(read(text)).toEqual(TRACE);
  });

  it('reads UTF-16', () => {
    expect(parseTrace(Buffer.from(`\ufeff${CLEAN}`, 'utf16le'))).toEqual(TRACE);
  });

  it('reports gaps, and counts them as no demand', () => {
    expect(read(`${CLEAN}2026-03-14T01:30:00Z,4`)).toMatchObject({
      counts: [1.5, 1200, 0, 0, 0, 4],
      gaps: [{ from: Date.UTC(2026, 2, 14, 0, 30), minutes: 60 }],
    });
  });

  it('adds buckets of seconds up into minutes', () => {
    const text = withTimes('2026-03-13 23:00:00', '2026-03-13 23:00:30', '2026-03-13 23:01:00');
    expect(read(text)).toMatchObject({ bucket_min: 1, counts: [1201.5, 0] });
  });

  it('gives back any counts, in any order of rows', () =>
    fc.assert(
      fc.property(
        fc.array(fc.nat(), { minLength: 2 }),
        fc.integer({ min: 1, max: 1440 }),
        (all, bucket_min) => {
          const counts = all.map((count) => count / 4);
          const time = (at) => new Date(TRACE.start + at * bucket_min * 60_000).toISOString();
          const rows = counts.map((count, at) => `${count};${time(at)}`.replace(/^(\d+)\./, '$1,'));
          expect(read(rows.sort().join('\r\n'))).toEqual({ ...TRACE, bucket_min, counts });
        },
      ),
      { seed: 5 },
    ));
});

describe('a trace that cannot be trusted', () => {
  const eitherWay = 'time,count\n01/02/2026 10:00,1\n01/02/2026 11:00,2';
  const grouped = 'time;count\n2026-01-02 10:00;7\n2026-01-02 11:00;1,234';
  const twoCounts = 'time,a,b\n2026-01-02 10:00,1,2\n2026-01-02 11:00,3,4';

  it.each([
    [eitherWay, /line 2: "01\/02\/2026 10:00" .*--date-order/],
    [grouped, /line 3: "1,234" .*--decimal/],
    [twoCounts, /"a" or "b".*--column/],
    [CLEAN.replace('1.5', 'n/a'), /line 2: "n\/a" is not a count/],
    [CLEAN.replace('1200', '-3'), /line 3: "-3" is not a count/],
    [CLEAN.replace('1200', ''), /line 3: "" is not a count/],
    [CLEAN.replace('1.5', '1,5'), /line 2: .* more than 2 cells/],
    [CLEAN.replace('2026-03-13T23:00:00Z', 'soon'), /line 2: "soon" is not a time/],
    [CLEAN.replace('03-14', '02-30'), /line 4: .* not a date in the calendar/],
    [CLEAN.replace('23:30', '23:00'), /line 3 has the same time as line 2/],
    [`${CLEAN}2026-03-14T00:37:00Z,1`, /line 5 is 37 min after line 4/],
    [CLEAN.replace('2026-03-14', '2062-03-14'), /lines 2 and 4 .* can span 366/],
    ['\n'.repeat(550_001), /550001 lines and the limit/],
    [`a${' '.repeat(200_000)}b`, /Max Record Size.* at line 1/],
    ['', /no row .* has a time and a count/],
  ])('is refused with its cause: %#', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  it('is read once the doubt is settled', () => {
    expect(read(eitherWay, { dateOrder: 'dmy' }).start).toBe(Date.UTC(2026, 1, 1, 10));
    expect(read(eitherWay, { dateOrder: 'mdy' }).start).toBe(Date.UTC(2026, 0, 2, 10));
    expect(read(grouped, { decimal: 'comma' }).counts).toEqual([7, 1.234]);
    expect(read(twoCounts, { column: 'B' }).counts).toEqual([2, 4]);
  });

  it('is refused unread when it is too large or absent', async () => {
    const path = join(tempDir(), 'large.csv');
    await expect(readTrace(path, {})).rejects.toThrow(/large.csv: no such file/);
    writeFileSync(path, '');
    truncateSync(path, 17e6);
    await expect(readTrace(path, {})).rejects.toThrow(/17 MB and the limit is 16/);
  });
});
