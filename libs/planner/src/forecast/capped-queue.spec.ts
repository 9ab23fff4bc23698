import { ObedientFleet, queue, workers } from '../testing/inputs';

const DAY_S = 86_400;

/** A queue that is always topped up, of which only `paying` proofs an hour are paid for. */
function market(paying: () => number, fleet = new ObedientFleet({ instances: workers(1) })) {
  const lastHour: number[] = [];
  const demand = () => {
    if (lastHour.push(Math.min(paying(), fleet.running.length * 65)) > 12) lastHour.shift();
    const paid = lastHour.reduce((a, b) => a + b) / lastHour.length;
    return queue(6, { capped: true, paid_completions_per_hr: paid });
  };
  const sizes = (seconds: number) =>
    Array.from({ length: seconds / 300 }, () => {
      fleet.run(300, 300, demand);
      return fleet.running.length;
    });
  return { fleet, sizes };
}

describe('a capped queue', () => {
  it('wakes a fleet at zero with one worker', () => {
    const fleet = new ObedientFleet({ demand: queue(6, { capped: true }) });
    fleet.run(3600, 60);
    expect(fleet.launches).toHaveLength(1);
  });

  it('grows while paid completions rise, steps back, and tries ever more rarely', () => {
    const { sizes } = market(() => 260);
    expect(Math.max(...sizes(DAY_S))).toBe(5);
    const later = sizes(4 * DAY_S);
    expect(Math.min(...later)).toBe(4);
    expect(later.filter((size) => size > 4).length / later.length).toBeLessThan(0.06);
  });

  it('finds a market that has grown', () => {
    let paying = 130;
    const { fleet, sizes } = market(() => paying);
    sizes(DAY_S);
    paying = 455;
    sizes(3 * DAY_S);
    expect(fleet.running.length).toBeGreaterThanOrEqual(7);
  });

  it('gives workers up when the market shrinks', () => {
    let paying = 650;
    const { sizes } = market(() => paying);
    sizes(2 * DAY_S);
    paying = 130;
    expect(Math.min(...sizes(DAY_S))).toBe(2);
  });

  it('grows to the target and no further when every proof is paid', () => {
    const changes = { instances: workers(1), settings: { target_proofs_hr: 500 } };
    const { fleet, sizes } = market(() => Infinity, new ObedientFleet(changes));
    sizes(2 * DAY_S);
    expect([fleet.running.length, fleet.stops.length]).toEqual([8, 0]);
  });

  it("gives the operator's own sealing workers, although the market pays for no more", () => {
    const { fleet, sizes } = market(() => 130);
    sizes(2 * DAY_S);
    const before = fleet.launches.length;
    const noMarket = new ObedientFleet({ instances: fleet.running });
    noMarket.run(600, 300, () => queue(400));
    const own = { pending: 400, completions_per_hr: 0 };
    fleet.run(600, 300, () => queue(406, { capped: true, paid_completions_per_hr: 130, own }));
    expect(noMarket.launches.length).toBeGreaterThan(0);
    expect(fleet.launches.length - before).toBeGreaterThanOrEqual(noMarket.launches.length);
  });

  it('does not grow while a worker idles', () => {
    const instances = workers(1, { idle_since: 0 });
    const fleet = new ObedientFleet({ instances, demand: queue(2, { capped: true }) });
    fleet.run(3600, 60);
    expect(fleet.launches).toEqual([]);
  });
});
