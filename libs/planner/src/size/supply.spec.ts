import { HOUR, MINUTE } from '@drover/fleet';
import { seeded } from '../../../backtest/src/model/random';
import { assess } from '../forecast/outlook';
import { NEW_BID } from '../observe/observation';
import { bid, history, input, NOW, queue, worker } from '../testing/inputs';
import { supplyOf } from './supply';

const outlook = assess(input({ bid_history: history(1000, 300) }), queue(0));

/** The hours that a bid works in the next two, going a minute at a time by the same odds. */
function hoursWorked(random, held, wait) {
  const { held_for, outbid_for, restart } = outlook.odds;
  let worked = 0;
  for (let time = 0; time < 2 * HOUR; time += MINUTE) {
    if (held && wait <= 0) worked += MINUTE / HOUR;
    if (held) wait -= MINUTE;
    if (random() < MINUTE / (held ? held_for : outbid_for)) held = !held;
    if (!held) wait = Math.max(wait, restart);
  }
  return worked;
}

describe('what bids are expected to do', () => {
  it.each([
    ['running', bid('a', { rate: 1 }), true, 0],
    ['outbid', bid('a', { rate: 1, state: 'outbid' }), false, 0],
    ['booting', worker('a', { rate: 1, state: 'booting', since: NOW, bid: NEW_BID }), true, HOUR],
  ])('is within 5 minutes of a simulation, for one that is %s', (_, one, held, wait) => {
    const random = seeded(1);
    const runs = Array.from({ length: 2000 }, () => hoursWorked(random, held, wait));
    const mean = runs.reduce((total, each) => total + each) / runs.length;
    const expected = supplyOf([worker('other', { rate: 0 }), one], outlook)(NOW + 2 * HOUR);
    expect(Math.abs(expected - mean)).toBeLessThan(5 / 60);
  });

  it('adds up over workers, whatever the order of asking', () => {
    const booting = (since) => worker('b', { state: 'booting', since, bid: NEW_BID });
    const fleet = [booting(NOW), worker('a'), booting(NOW - 20 * MINUTE), bid('c')];
    const supply = supplyOf(fleet, outlook);
    for (const by of [150, 10, 50, 90, 0, 45].map((minutes) => NOW + minutes * MINUTE)) {
      const each = fleet.map((one) => supplyOf([one], outlook)(by));
      expect(supply(by)).toBeCloseTo(
        each.reduce((total, one) => total + one),
        9,
      );
    }
  });
});
