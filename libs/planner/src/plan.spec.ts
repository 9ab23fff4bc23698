import { HOUR, MINUTE } from '@drover/fleet';
import { planFor } from './plan';
import { input, NOW, ObedientFleet, offer, queue, record, worker, workers } from './testing/inputs';

const stopped = (changes) => planFor(input(changes)).stops.map(({ uuid }) => uuid);
const idleFor = (span) => ({ idle_since: NOW - span });

describe('growing', () => {
  it('launches what the queue needs between the end of a boot and its deadline', () => {
    const { launches, explanation } = planFor(input({ demand: queue(300) }));
    expect(launches).toHaveLength(5);
    expect(explanation).toBe(
      'Launch 5 workers (325 proofs/h, $3.00/h): the queue holds 300 proofs, which takes 300 ' +
        'proofs/h more to start within 2 h when a boot takes 60 min; the fleet has 0 proofs/h running.',
    );
  });

  it('launches fewer when it has measured quicker boots, and more when boots fail', () => {
    const count = (figures) => {
      const measured = { machines: {}, gpus: { '1x RTX 4090': record({ rate: 65, ...figures }) } };
      return planFor(input({ demand: queue(650), measured })).launches.length;
    };
    expect(count({ boot_s: 3600 })).toBe(10);
    expect(count({ boot_s: 1800 })).toBe(7);
    expect(count({ boot_s: 3600, boot_failure: 0.2 })).toBe(12);
  });

  it('wants no offers while the fleet will be on time', () => {
    const proposal = planFor(input({ demand: queue(250), instances: workers(2), offers: null }));
    expect(proposal).toMatchObject({ launches: [], stops: [], wants_offers: false });
  });

  it('asks for offers before it has any', () => {
    expect(planFor(input({ demand: queue(1), offers: null }))).toMatchObject({
      launches: [],
      wants_offers: true,
    });
  });

  it.each([1, 30, 300])('counts booting capacity, looking every %i s', (step_s) => {
    const fleet = new ObedientFleet({
      demand: queue(5000),
      instances: workers(6),
      settings: { target_proofs_hr: 500 },
    });
    fleet.run(100 * step_s, step_s);
    expect(fleet.launches).toHaveLength(2);
    expect(fleet.stops).toEqual([]);
    expect(fleet.look().explanation).toContain('the target');
  });

  it('relies less on a boot the longer it is overdue', () => {
    const launches = (age) => {
      const instances = [worker('slow', { state: 'booting', since: NOW - age })];
      return planFor(input({ demand: queue(100), instances })).launches.length;
    };
    expect([launches(HOUR), launches(2 * HOUR)]).toEqual([0, 1]);
  });

  it('never rents one offer or one machine twice', () => {
    const offers = [offer(1), offer(1), offer(2, { machine_id: 1 }), offer(3), offer(4)];
    const instances = [worker('ours', { machine_id: 3, rate: 1 })];
    const { launches } = planFor(input({ demand: queue(900), offers, instances }));
    expect(launches.map(({ offer_id }) => offer_id)).toEqual([1, 4]);
  });

  it.each([
    [{ dph: 1.2 }, 2, 'the budget allows no more'],
    [{ dph: 1.5 }, 2, 'no other suitable offer fits the $0.30/h that the budget leaves'],
    [{ instances: 3 }, 3, 'max_instances'],
    [{ launches: 0 }, 0, 'the launch limit'],
  ])('stays within %j and says so', (budget, count, why) => {
    const { launches, explanation } = planFor(input({ demand: queue(900), budget }));
    expect(launches).toHaveLength(count);
    expect(explanation).toContain(why);
  });

  it('takes a draining worker back before it rents', () => {
    const instances = [
      worker('ours', { state: 'draining', can_take_back: true }),
      worker("the operator's", { state: 'draining' }),
    ];
    const { take_backs, launches } = planFor(input({ demand: queue(120), instances }));
    expect(take_backs.map(({ uuid }) => uuid)).toEqual(['ours']);
    expect(launches).toEqual([]);
  });

  it('keeps min_proofs_hr with no demand and no target', () => {
    const settings = { min_proofs_hr: 100, target_proofs_hr: 0 };
    const fleet = new ObedientFleet({ settings });
    fleet.run(6 * 3600, 300);
    expect([fleet.launches.length, fleet.stops.length]).toEqual([2, 0]);
  });

  it('has workers ready when upcoming proofs arrive, and no sooner', () => {
    const due = (in_s) =>
      planFor(input({ demand: queue(0, { upcoming: [{ in_s, count: 260 }] }) }));
    expect(due(3 * 3600).launches).toHaveLength(0);
    expect(due(3600).launches).toHaveLength(2);
  });

  it('does not count the time that workers idle before a batch arrives', () => {
    const demand = queue(0, { upcoming: [{ in_s: 3600, count: 390 }] });
    expect(planFor(input({ demand, instances: workers(2) })).launches).toHaveLength(1);
  });

  it('clears a backlog that is already late, without renting for deadlines that are lost', () => {
    const { launches } = planFor(input({ demand: queue(650, { oldest_wait_s: 86_400 }) }));
    expect(launches.length).toBeGreaterThanOrEqual(10);
    expect(launches.length).toBeLessThanOrEqual(35);
  });

  it('lets a few proofs gather for a lone worker, and still starts them on time', () => {
    const fleet = new ObedientFleet({});
    fleet.run(3 * 3600, 60);
    fleet.run(20 * 60, 60, () => queue(5));
    expect(fleet.launches).toHaveLength(0);
    expect(fleet.look().explanation).toMatch(/one worker launched within \d+ min/);
    fleet.run(25 * 60, 60);
    expect(fleet.launches).toHaveLength(1);
  });
});

describe('shrinking', () => {
  it('stops the idle workers and keeps the busy ones', () => {
    const instances = [...workers(2, {}, 'busy'), ...workers(2, idleFor(HOUR), 'idle')];
    expect(stopped({ instances, demand: queue(0, { running: 2 }) })).toEqual(['idle1', 'idle2']);
  });

  it('waits scale_down_after_s while it knows no trend, then stops even the silent', () => {
    const fleet = new ObedientFleet({ instances: workers(3) });
    fleet.run(900, 60);
    expect(fleet.stops).toEqual([]);
    expect(fleet.look().stops).toHaveLength(3);
  });

  it('does not cancel a boot for one empty reading', () => {
    const fleet = new ObedientFleet({});
    fleet.run(3 * 3600, 60);
    for (const pending of [600, 0, 600, 0, 600]) fleet.run(60, 60, () => queue(pending));
    expect(fleet.stops).toEqual([]);
    expect(fleet.launches.length).toBeLessThanOrEqual(11);
  });

  it('keeps min_proofs_hr, held and free workers, and the last one while work waits', () => {
    const instances = workers(3, idleFor(HOUR));
    expect(stopped({ instances, settings: { min_proofs_hr: 66 } })).toHaveLength(1);
    expect(stopped({ instances, demand: queue(1) })).toHaveLength(2);
    expect(stopped({ instances: workers(3, { ...idleFor(HOUR), held: true }) })).toEqual([]);
    expect(stopped({ instances: workers(3, { ...idleFor(HOUR), dph: 0 }) })).toEqual([]);
  });

  it('is not made to keep an idle fleet by one stuck task', () => {
    const demand = queue(1, { oldest_wait_s: 86_400 });
    expect(stopped({ instances: workers(5, idleFor(HOUR)), demand })).toHaveLength(4);
  });

  it('keeps idle workers that are needed again sooner than they could boot', () => {
    const due = (in_s) => queue(0, { upcoming: [{ in_s, count: 260 }] });
    const instances = workers(3, idleFor(HOUR));
    expect(stopped({ instances, demand: due(1800) })).toHaveLength(1);
    expect(stopped({ instances, demand: due(4 * 3600) })).toHaveLength(3);
  });

  it('keeps them for longer when a boot’s traffic is dear', () => {
    const demand = queue(0, { upcoming: [{ in_s: 5400, count: 260 }] });
    const fleet = (traffic_usd) => workers(3, { ...idleFor(HOUR), traffic_usd });
    expect(stopped({ instances: fleet(0), demand })).toHaveLength(3);
    expect(stopped({ instances: fleet(0.37), demand })).toHaveLength(1);
  });

  it('comes down to a lowered target, but takes a target of zero as no order', () => {
    const left = (target_proofs_hr) => {
      const changes = {
        instances: workers(6),
        demand: queue(5000),
        settings: { target_proofs_hr },
      };
      const fleet = new ObedientFleet(changes);
      fleet.run(3600, 60);
      return fleet.running.length;
    };
    expect([left(130), left(0)]).toEqual([2, 6]);
  });
});

describe('over a cap', () => {
  it('drains the excess, idle first, even blind and down to the last worker', () => {
    const instances = [worker('busy'), worker('idle', idleFor(MINUTE))];
    const blind = { instances, demand: null, market_readable: false };
    expect(stopped({ ...blind, budget: { dph: -0.5 } })).toEqual(['idle']);
    expect(stopped({ instances, demand: queue(9), budget: { instances: -2 } })).toEqual([
      'idle',
      'busy',
    ]);
  });

  it('counts what is already draining or killed, and takes nothing back', () => {
    const instances = [worker('a'), worker('b', { state: 'draining', can_take_back: true })];
    const budget = { dph: -1.2, ending: { dph: 0.6, instances: 1 } };
    expect(planFor(input({ instances, budget, demand: queue(900) }))).toMatchObject({
      stops: [],
      take_backs: [],
      launches: [],
    });
  });
});

describe.each([
  ['the demand feed is stale', { demand: null }],
  ['the marketplace cannot be read', { market_readable: false }],
])('when %s', (why, blindness) => {
  it('only stops a worker that has idled for two hours', () => {
    const instances = [worker('long', idleFor(2 * HOUR)), worker('short', idleFor(HOUR))];
    const proposal = planFor(input({ instances, demand: queue(900), ...blindness }));
    expect(proposal).toMatchObject({
      launches: [],
      wants_offers: false,
      stops: [{ uuid: 'long' }],
    });
    expect(proposal.explanation).toContain(why);
  });
});

describe('replacing a worker', () => {
  const fleetOfOne = (price, age) =>
    new ObedientFleet({
      instances: [worker('old', { dph: 0.9, since: NOW - age })],
      offers: [offer(1, { dph_total: price })],
      demand: queue(20),
    });

  it('stops the old one only once the cheaper one runs', () => {
    const fleet = fleetOfOne(0.5, 24 * HOUR);
    fleet.run(3600, 60);
    expect(fleet.launches).toMatchObject([{ replaces: 'old' }]);
    expect(fleet.stops).toEqual([]);
    fleet.run(6 * 3600, 60);
    expect(fleet.stops).toMatchObject([{ uuid: 'old', cause: 'replaced' }]);
    expect(fleet.launches).toHaveLength(1);
  });

  it.each([
    ['a small saving', 0.85, 24 * HOUR],
    ['a short outlook', 0.5, 2 * HOUR],
  ])('does not pay a boot for %s', (_, price, age) => {
    expect(fleetOfOne(price, age).look()).toMatchObject({ launches: [], wants_offers: true });
  });

  it('does not look for one while another drains', () => {
    const fleet = fleetOfOne(0.5, 24 * HOUR);
    fleet.state.instances = [...fleet.running, worker('leaving', { state: 'draining' })];
    expect(fleet.look()).toMatchObject({ launches: [], wants_offers: false });
  });

  it('searches once an objective', () => {
    const fleet = fleetOfOne(0.89, 24 * HOUR);
    fleet.run(6 * 3600, 60);
    expect(fleet.plans.filter(({ wants_offers }) => wants_offers)).toHaveLength(3);
  });
});
