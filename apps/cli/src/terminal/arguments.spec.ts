import { pastTime } from './arguments';

it.each([
  ['2028-02-29', '2028-02-29T00:00:00.000Z'],
  ['2030-01-31T23:30-02:00', '2030-02-01T01:30:00.000Z'],
])('reads the time %s', (text, time) => expect(pastTime(text)).toBe(time));

it.each(['2030-02-30', '2030-04-31T12:00Z', '2030-13-01', '2030-01-31T12:00', 'yesterday', '2'])(
  'refuses the time %s',
  (text) => expect(() => pastTime(text)).toThrow('Give a time'),
);
