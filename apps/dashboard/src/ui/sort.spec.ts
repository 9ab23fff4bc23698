import { sortedBy } from './sort';

it('puts the unknown last in both directions', () => {
  expect(sortedBy([2, null, 10], (value) => value)).toEqual([2, 10, null]);
  expect(sortedBy([2, null, 10], (value) => value, true)).toEqual([10, 2, null]);
});

it('reads the numbers in labels as numbers', () => {
  expect(sortedBy(['C.10', 'C.9'], String)).toEqual(['C.9', 'C.10']);
});
