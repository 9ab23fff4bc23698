import { bidFor, bootUsd, diskDph, dphWithBid, isOutbid, sum, takesWork } from '@drover/fleet';
import { record, worldOf } from './backtest';
import { seeded } from './model/random';
import { replay } from './model/replay';
import { DEFAULT_SCENARIO } from './model/scenario';
import { fixed, tuneOnBids, tuneSize } from './policies/baselines';
import { drover } from './policies/drover';
import { chart } from './report/chart';
import { toWorkerLines } from './report/workers';
import { rescore } from './testing/rescore';
import { synthetic } from './testing/synthetic';

const DAY = 1440;
const BIDS = { ...DEFAULT_SCENARIO, boot_cost: 0.37, bid_dph: 0.39, evictions: 1 };
const world = (arrivals, changes = {}) => worldOf(arrivals, { ...BIDS, ...changes });
const flat = (perHour, minutes) => new Float64Array(minutes).fill(perHour / 60);

const bidding =
  (count) =>
  ({ fleet }) => {
    fleet.resize(count, 'bid');
    return count;
  };

/** Drover's policy with a planner that launches as told, and stops nothing. */
function scripted(given, launchesAt: (minute: number) => number) {
  const seen = [];
  const planner = (request) => {
    const count = launchesAt(seen.push(request) - 1);
    const launches = Array.from({ length: count }, (_, offer_id) => ({ offer_id, bid: 0.36 }));
    return { launches, stops: [], memory: null, wants_offers: false } as never;
  };
  return { seen, ...record(given, drover(given, { planner })) };
}

describe('bids in the model', () => {
  it.each([1, 2, 3, 4, 5, 6])('score the same from the workers alone, with seed %i', (seed) => {
    const random = seeded(seed);
    const given = world(synthetic('on and off', 2, seed), {
      seed,
      evictions: [0.3, 3][seed % 2],
      restart_min: [0, 10, 90][seed % 3],
      outbid_for_min: 10 * seed,
      boot_failures: seed > 4 ? 0.2 : 0,
      lifetime_h: seed > 4 ? 5 : null,
    });
    const { score, workers } = record(given, ({ fleet }) => {
      if (random() < 0.06) fleet.rent(random() < 0.7 ? 'bid' : 'on_demand');
      for (const one of fleet.workers)
        if (one.ended === null && random() < 0.003) fleet.release(one);
      return fleet.size;
    });
    const again = rescore(toWorkerLines(workers), given.arrivals, given.scenario);
    expect(again.cost_usd).toBeCloseTo(score.cost_usd, 6);
    expect(again.cost_per_proof).toBeCloseTo(score.cost_per_proof, 9);
    expect(again.on_time).toBeCloseTo(score.on_time, 6);
    expect(sum(Object.values(score.spend))).toBeCloseTo(score.cost_usd, 6);
    expect(score.spend.stopped_disks).toBeGreaterThan(0);
  });

  it('are lost and resume at the rates given, and the bill says so', () => {
    const given = world(flat(0, 5 * DAY), { evictions: 0.5, outbid_for_min: 40, boot_min: 0 });
    const { score, workers } = record(given, bidding(100));
    const spells = workers.flatMap(({ outbid }) => outbid);
    const stopped = sum(spells.map(([from, to]) => (to ?? 5 * DAY) - from));
    expect(stopped / spells.length / 40).toBeCloseTo(1, 1);
    expect(spells.length / ((100 * 5 * DAY - stopped) / 60) / 0.5).toBeCloseTo(1, 1);

    // A cycle is 120 minutes with the GPUs, of which nearly 10 are a restart, and 40 without.
    const cycles = (100 * 4 * DAY) / 160;
    expect(score.spend.stopped_disks / ((cycles * 40 * 0.03) / 60)).toBeCloseTo(1, 1);
    expect(score.spend.restarting / ((cycles * 9.6 * 0.39) / 60)).toBeCloseTo(1, 1);
    expect(score.spend).toMatchObject({ working: 0, booting: 0, boot_traffic: 0 });
    expect(score.max_pending).toBe(3 * score.peak_workers);
  });

  it("have luck that follows the seed, and not the policy's other workers", () => {
    const first = (count, seed) => record(world(flat(0, DAY), { seed }), bidding(count)).workers;
    expect(first(9, 1)[0].outbid).toEqual(first(1, 1)[0].outbid);
    expect(first(2, 1)[1].outbid).not.toEqual(first(1, 1)[0].outbid);
    expect(first(1, 2)[0].outbid).not.toEqual(first(1, 1)[0].outbid);
  });

  it('give the baselines the same boot cost, and the best of them a run on bids alone', () => {
    const mortal = world(flat(300, 2 * DAY), { lifetime_h: 10 });
    const { launches, spend } = replay(mortal, fixed(6));
    expect(spend.boot_traffic / launches).toBeCloseTo(0.37, 9);

    const calm = world(flat(290, DAY + 300), { evictions: 0 });
    const best = tuneOnBids(calm);
    expect(best.score.over_floor).toBeLessThanOrEqual(
      0.65 * tuneSize(calm, fixed).score.over_floor + 1e-9,
    );
    expect(new Set(record(calm, best.policy()).workers.map(({ kind }) => kind))).toEqual(
      new Set(['bid']),
    );
  });
});

describe('what the planner is shown', () => {
  it.each([0.39, 0.123456, 0.031])(
    'is an offer at the prices given, with a bid of %d',
    (bid_dph) => {
      const given = world(flat(0, 1), { bid_dph });
      const [[offer], [{ fleet }]] = [given.market, scripted(given, () => 0).seen];
      expect(dphWithBid(offer, bidFor(fleet, offer))).toBeCloseTo(bid_dph, 12);
      expect(bootUsd(fleet.settings, offer)).toBeCloseTo(0.37, 12);
      expect(diskDph(offer, fleet.settings.disk_gb)).toBeCloseTo(0.03, 12);
    },
  );

  it('is the arrivals as far as the notice goes, and no further', () => {
    const given = world(flat(0, 200).fill(7, 100, 101), { notice_min: 76 });
    const upcoming = scripted(given, () => 0).seen.map(({ demand }) => demand.upcoming);
    expect([23, 24, 99, 100].map((minute) => upcoming[minute])).toEqual([
      [],
      [{ in_s: 76 * 60, count: 7 }],
      [{ in_s: 60, count: 7 }],
      [],
    ]);
  });

  it('is each bid as outbid, restarting or at work just when it is, and nothing of the odds', () => {
    const given = world(flat(0, DAY), { evictions: 1.234, outbid_for_min: 43.21 });
    const { seen, timeline } = scripted(given, (minute) => (minute === 0 ? 5 : 0));
    const counted = (is) =>
      seen.map(({ fleet }) => [...fleet.instances.values()].filter(is).length);
    expect(counted(isOutbid)).toEqual([...timeline.outbid]);
    expect(counted(takesWork)).toEqual([...timeline.capacity].map((rate) => rate / 50));
    expect(JSON.stringify([seen.at(-1), given.market[0]])).not.toMatch(/1\.234|43\.21/);
  });
});

describe("the controller's rules in the model", () => {
  const hopeless = world(flat(0, 420), { evictions: 60, outbid_for_min: 1e9 });

  it('end a bid that has been outbid for six hours', () => {
    const { workers } = scripted(hopeless, (minute) => (minute === 0 ? 1 : 0));
    expect(workers).toMatchObject([{ outbid: [[2, null]], ended: 361 }]);
  });

  it('let a burst through, and slow launches once most of them are wasted', () => {
    const given = world(flat(0, 120), { boot_failures: 1 });
    const bursts = (minute) => (minute === 0 || minute === 100 ? 100 : 0);
    expect(scripted(given, bursts).workers).toHaveLength(110);
    expect(scripted(world(given.arrivals), bursts).workers).toHaveLength(200);
  });
});

describe('Drover, which is not told how often bids are lost', () => {
  const run = (changes, days) => {
    const given = world(synthetic('office hours', days), { notice_min: 76, ...changes });
    return record(given, drover(given));
  };

  it.each([0.05, 0.3])('pays less than on demand at %d an hour, and is on time', (evictions) => {
    const [sure, { score }] = [run({ bid_dph: null }, 3).score, run({ evictions }, 3)];
    expect(score.over_floor).toBeLessThan(0.95 * sure.over_floor);
    expect(score.on_time).toBeGreaterThan(0.95);
  });

  it('loses little where they are hopeless, and tries again now and then', () => {
    const [sure, { score, workers }] = [run({ bid_dph: null }, 7).score, run({ evictions: 3 }, 7)];
    const days = workers.flatMap(({ kind, launched }) => (kind === 'bid' ? launched / DAY : []));
    expect(score.over_floor).toBeLessThan(1.03 * sure.over_floor);
    expect(score.on_time).toBeGreaterThan(0.99);
    expect(Math.max(...days)).toBeGreaterThan(3);
  });
});

it('stacks the kinds of worker in a chart', () => {
  const series = [2, 6].map((value) => ({ kind: `of-${value}`, label: '', values: [value] }));
  const svg = chart({ title: '', start: 0, combine: 'mean', stacked: true, series });
  // The axis runs from 0 at 110 to 8 at 8, so 2 is at 84.5.
  expect(svg).toContain('class="of-6" d="M52.0 110.0V8.0H1000.0V84.5H52.0V110.0"');
});
