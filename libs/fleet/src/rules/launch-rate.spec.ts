import { HOUR, launchesLeft, MINUTE, SECOND } from '..';
import { Scenario } from '../testing/scenario';

const ROOMY = { mode: 'auto', bids: 'auto', max_dph: 500, max_instances: 500 };

class Bursting extends Scenario {
  private offers = 0;

  constructor(settings = {}) {
    super({ ...ROOMY, target_proofs_hr: 100_000, ...settings });
  }

  burst(count, more = {}) {
    this.list();
    this.demand(1000);
    return Array.from({ length: count }, () =>
      this.agent('launch', { offer_id: ++this.offers, ...more }),
    );
  }

  /** Each is rented, and stopped before it runs. */
  waste(count, status = 'created', more = {}) {
    for (const { reply } of this.burst(count, more)) {
      const vast_id = this.instance(reply.uuid).launch.offer.id;
      this.demand(0);
      this.agent('stop', { uuid: this.create(reply.uuid, { status, vast_id }) });
    }
  }

  left = (kind = {}) => launchesLeft(this.fleet, this.now, kind);
}

describe('with no max_launches_per_15m', () => {
  it('a burst is held only by the budget, and each launch has the time to wait its turn', () => {
    const drover = new Bursting({ max_instances: 100, register_timeout_s: 120 });
    const outcomes = drover.burst(101);
    expect(outcomes.pop().refusal.code).toBe('max_instances');

    const grants = outcomes.map(({ reply: { uuid } }) => {
      drover.now += 9 * SECOND;
      return drover.send('market.attempt', { uuid, attempt_id: 'a' });
    });
    expect(grants.filter(({ refusal }) => refusal)).toEqual([]);
  });

  it('ten wasted launches slow the agent to ten in 15 minutes, for two hours', () => {
    const drover = new Bursting();
    drover.waste(9);
    expect(drover.left()).toBe(Infinity);
    drover.waste(1);
    expect(drover.burst(1)[0].refusal).toMatchObject({
      code: 'rate_limited',
      message: expect.stringContaining('10 of the last 10 launches'),
    });
    drover.now += 15 * MINUTE;
    expect(drover.left()).toBe(10);
    drover.now += 2 * HOUR;
    expect(drover.left()).toBe(Infinity);
  });

  it('they do not while most launches are of use', () => {
    const drover = new Bursting();
    drover.burst(11);
    drover.waste(10);
    expect(drover.left()).toBe(Infinity);
  });

  it('lost bids slow only bids', () => {
    const drover = new Bursting();
    drover.waste(10, 'stopped', { bid: 0.3 });
    expect([drover.left({ bid: 0.3 }), drover.left()]).toEqual([0, Infinity]);
  });
});
