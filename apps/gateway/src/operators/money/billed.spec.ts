import { DAY, evolveInstance, HOUR, isInstanceEvent } from '@drover/fleet';
import { NOON, Scenario } from '../../../../../libs/fleet/src/testing/scenario';
import { groupBy } from '../group-by';
import { costsOf } from './costs';
import { marketOf } from './kinds';

const MIDNIGHT = NOON + 12 * HOUR;

let drover: Scenario;
beforeEach(() => (drover = new Scenario({ params_gb: 0 })));

function costs(period = {}) {
  const histories = groupBy(drover.events.filter(isInstanceEvent), ({ subject }) => subject);
  const instances = [...histories.values()].map((events) =>
    events.reduce(evolveInstance, undefined),
  );
  return costsOf(instances, drover.now, period);
}

describe('the bill', () => {
  beforeEach(() => {
    drover.running(1);
    drover.running(2);
    drover.now += DAY;
  });

  it('is unknown, and not zero, where vast.ai shows no row', () => {
    expect(costs()).toMatchObject({ billed_usd: null, unbilled_usd: 24 });

    drover.charge(1, 6.1, NOON);

    expect(costs()).toMatchObject({
      ...{ total_usd: 24, billed_usd: 6.1, unbilled_usd: 18 },
      by_instance: [
        { vast_id: 1, billed_usd: 6.1 },
        { vast_id: 2, billed_usd: null },
      ],
      by_day: [{ billed_usd: 6.1 }, { billed_usd: null }],
    });
  });

  it('adds up over adjoining periods, wherever they part', () => {
    drover.charge(1, 6, NOON);
    drover.charge(1, 5);

    const billed = [NOON + HOUR, MIDNIGHT, MIDNIGHT + HOUR].map((cut) =>
      [{ to: cut }, { from: cut }].map((period) => costs(period).billed_usd),
    );

    expect(billed).toEqual([
      [6, 5],
      [6, 5],
      [11, null],
    ]);
  });
});

it('is shared among the kinds of proof by their time, with what proved nothing', () => {
  const [mixed, older] = [drover.running(1), drover.running(2)];
  drover.rented(3);
  drover.now += 4 * HOUR;
  const by_kind = { porep: { done: 30, work_s: 3000 }, market: { done: 50, work_s: 1000 } };
  const results = { period: 'a', failed: 0, work_s: 4000, traffic_gb: 0 };
  drover.send('dispatcher.results', { uuid: mixed, ...results, done: 80, by_kind });
  drover.send('dispatcher.results', { uuid: older, ...results, done: 60 });

  expect(costs().by_kind).toEqual([
    { kind: 'porep', proofs: 30, usd: 2.25, usd_per_proof: 0.075 },
    { kind: 'market', proofs: 50, usd: 0.75, usd_per_proof: 0.015 },
    { kind: 'unknown', proofs: 60, usd: 3, usd_per_proof: 0.05 },
  ]);
});

it.each([
  [{ fil: 2, proofs: 100 }, 3, { margin_usd_per_proof: expect.closeTo(0.05), unknown: null }],
  [
    { fil: 2, proofs: 100 },
    null,
    {
      fil_per_proof: 0.02,
      margin_usd_per_proof: null,
      unknown: expect.stringContaining('fil_usd'),
    },
  ],
  [
    { unknown: 'No table.' },
    3,
    { earned_fil: null, margin_usd_per_proof: null, unknown: 'No table.' },
  ],
])("gives the market's margin for %j at $%s a FIL, or why not", (earned, price, expected) => {
  expect(marketOf({ usd_per_proof: 0.01 }, earned, price)).toMatchObject(expected);
});
