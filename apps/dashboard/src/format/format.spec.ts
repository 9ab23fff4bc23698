import { dph, percent, perProof, rate, usd } from './figures';
import { dateAndTime, duration } from './times';
import { nameOf } from './words';

it('writes sums in cents, and the price of a proof more finely', () => {
  expect([usd(1234.5), usd(0.004), perProof(0.00734)]).toEqual(['$1,234.50', '$0.00', '$0.0073']);
});

it('never passes off an unknown figure as zero', () => {
  const written = [
    usd(null),
    dph(undefined),
    rate(Infinity),
    percent(0 / 0),
    duration(null),
    dateAndTime('soon'),
  ];
  expect(new Set(written)).toEqual(new Set(['–']));
});

it('names a launch by its rental until its worker has a label', () => {
  const uuid = '0a1b2c3d-0000-4000-8000-000000000000';
  const label = `drover-f1-${uuid}`;
  expect(nameOf({ uuid, label })).toBe('0a1b2c3d');
  expect(nameOf({ uuid, label, vast_id: 7 })).toBe('C.7');
  expect(nameOf({ uuid, label: 'rack-4', vast_id: 7 })).toBe('rack-4');
});
