import { Scenario } from '../testing/scenario';

/** The record of the GPU model after machines have benchmarked at these rates. The gate is 30. */
function modelAfter(...rates: number[]) {
  const world = new Scenario();
  rates.forEach((rate, index) => world.boot(world.rented(index + 1), rate));
  return Object.values(world.fleet.models)[0];
}

it.each([
  [[65, 2, 1, 3], 65],
  [[2, 1, 65], 65],
  [[0, 65, 12, 65], 65],
])('takes the rate of a model from the machines that passed, after %j', (rates, mean) => {
  const { rate, boot_failure } = modelAfter(...rates);
  expect(rate.mean).toBe(mean);
  expect(boot_failure.mean).toBeGreaterThan(0.4);
});

it('knows a model as slow while none of its machines has passed', () => {
  expect(modelAfter(12, 14, 13).rate.mean).toBeCloseTo(13, 0);
});

it('lets no liar move a model far', () => {
  expect(modelAfter(65, 65, 65, 1e6).rate.mean).toBeLessThan(2 * 65);
});
