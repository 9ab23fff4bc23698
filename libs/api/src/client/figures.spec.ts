import { minRateFor, span } from './figures';

it.each([
  [-5, '0s'],
  [59.6, '1m'],
  [3605, '1h'],
  [7500, '2h 5m'],
  [90_000, '1d 1h'],
])('writes %d seconds as %s', (seconds, text) => expect(span(seconds)).toBe(text));

it.each([
  [0.56, 0.01, 56],
  [0.5, 0.03, 16.7],
])('demands of $%d an hour, at $%d a proof, a rate of %d', (dph, usdPerProof, rate) =>
  expect(minRateFor(dph, usdPerProof)).toBe(rate),
);
