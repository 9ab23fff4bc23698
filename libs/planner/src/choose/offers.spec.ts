import { planFor } from '../plan';
import { input, NOW, offer, queue, record } from '../testing/inputs';
import { estimateOffer } from './offers';

const gpus = { '1x RTX 4090': record({ rate: 60, boot_s: 3600 }) };
const estimate = (changes = {}, machines = {}) =>
  estimateOffer(offer(1, changes), input({ measured: { gpus, machines } }));

describe('an offer’s estimate', () => {
  it('spreads boots, failed boots and traffic over four hours of work', () => {
    const { usd_per_proof, basis } = estimate({ inet_down_cost: 0.005, reliability: 1 });
    expect(usd_per_proof).toBeCloseTo((0.6 + (0.6 + 0.72) / 0.9 / 4) / 60, 9);
    expect(basis).toBe(
      '60 proofs/h (measured on other 1x RTX 4090) at $0.60/h; a boot of 60 min with $0.72 of ' +
        'traffic and a 10% chance of failing, spread over 4 h of work',
    );
  });

  it.each([
    ['a slow connection', { inet_down: 150 }, {}],
    ['an unreliable host', { reliability: 0.7 }, {}],
    ['a short contract', { end_date: NOW / 1000 + 3.5 * 3600 }, {}],
    ['failed boots', {}, { 1: record({ boot_failure: 1 }, 1) }],
    ['real work that is slower than the benchmark', {}, { 1: record({ rate: 60, real_rate: 40 }) }],
  ])('rises with %s', (_, changes, machines) => {
    expect(estimate(changes, machines).usd_per_proof).toBeGreaterThan(estimate().usd_per_proof);
  });

  it('takes a machine’s own rate, up to what its model has done', () => {
    const rateAt = (rate) => estimate({}, { 1: record({ rate }) }).rate;
    expect([rateAt(45), rateAt(600)]).toEqual([45, 60]);
  });

  it('assumes min_rate when nothing at all has been measured', () => {
    const blank = estimateOffer(offer(1), input({ measured: { gpus: {}, machines: {} } }));
    expect(blank).toMatchObject({ rate: 30, expected_rate: 30, boot_s: 3600 });
    expect(blank.basis).toContain('untried');
  });
});

describe('the choice of offers', () => {
  const chosen = (offers, measuredGpus = gpus) =>
    planFor(
      input({ demand: queue(1), offers, measured: { gpus: measuredGpus, machines: {} } }),
    ).launches.map(({ offer_id }) => offer_id);

  it('prefers a dearer hour that makes cheaper proofs', () => {
    const faster = { ...gpus, '1x RTX 5090': record({ rate: 100 }) };
    expect(chosen([offer(1), offer(2, { gpu_name: 'RTX 5090', dph_total: 0.8 })], faster)).toEqual([
      2,
    ]);
  });

  it('gives untried hardware a modest allowance', () => {
    const against = (dph_total) => chosen([offer(1), offer(2, { gpu_name: 'New', dph_total })]);
    expect([against(0.61), against(0.7)]).toEqual([[2], [1]]);
  });

  it('skips a contract with under three hours left', () => {
    const ending = offer(1, { dph_total: 0.01, end_date: NOW / 1000 + 2.9 * 3600 });
    expect(chosen([ending, offer(2)])).toEqual([2]);
  });

  it('does not give up on a model for one slow machine', () => {
    expect(chosen([offer(1)], { '1x RTX 4090': record({ rate: 10 }, 1) })).toEqual([1]);
  });
});
