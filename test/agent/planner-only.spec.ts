import { clockStepped, DAY, evolve, HOUR, inStepWith, MINUTE, stamp } from '@drover/fleet';
import { BACKLOG, AgentSim } from './harness';

function shortOfWorkers(settings = {}) {
  const sim = new AgentSim(null, settings);
  sim.running(6);
  sim.demand(BACKLOG);
  return sim;
}

describe('with no model', () => {
  it('rents two workers for 390 of 500 proofs an hour, however often it looks', async () => {
    const sim = shortOfWorkers();
    const run = await sim.look();
    await sim.pass(30 * MINUTE, BACKLOG);

    expect(sim.actions.map(({ run_id, status }) => [run_id, status])).toEqual([
      [run.id, 'done'],
      [run.id, 'done'],
    ]);
    expect(run).toMatchObject({ decided_by: 'planner', verdict: 'acted', action_ids: [1, 2] });
    expect(sim.said).toEqual([
      expect.stringMatching(
        /^Launched 2 workers \(130 proofs\/h, \$0\.90\/h\): the queue holds 2,?000/,
      ),
    ]);
    expect(sim.store.runs.size).toBe(1);
  });

  it("spends a day's money in a burst, and names the cap once that allows no offer", async () => {
    const [sim, poor] = [10, 0.5].map((max_daily_usd) => new AgentSim(null, { max_daily_usd }));
    await sim.pass(MINUTE, BACKLOG);
    await poor.pass(5 * MINUTE, BACKLOG);

    expect(sim.launched.length).toBeGreaterThan(4);
    expect(sim.actions).toEqual(sim.launched);
    expect(poor.alerts).toEqual([
      expect.stringMatching(/a cap allows none.* of rent .*max_daily_usd \(\$0\.50\)/),
    ]);
  });

  it('writes nothing in an idle day', async () => {
    const sim = new AgentSim(null);
    sim.demand(0);
    await sim.look();
    const [saves, events] = [jest.spyOn(sim.store, 'saveProgress'), sim.events.length];
    await sim.pass(DAY, 0, 5 * MINUTE);
    expect([sim.said, sim.store.runs.size, sim.events.length]).toEqual([[], 0, events]);
    expect(saves).not.toHaveBeenCalled();
  });

  it('proposes once in observe, although offers change and it restarts', async () => {
    const sim = shortOfWorkers({ mode: 'observe' });
    await sim.look();
    sim.market = sim.market.slice(5);
    await sim.pass(2 * HOUR, BACKLOG);
    sim.restart();
    await sim.pass(5 * MINUTE, BACKLOG);
    expect(sim.actions.map(({ status }) => status)).toEqual(['proposed', 'proposed']);
    expect(sim.said).toEqual([expect.stringMatching(/^Would launch 2 workers/)]);

    sim.configure({ mode: 'auto' });
    await sim.look();
    expect(sim.launched).toHaveLength(2);
  });

  it('tells of the whole proposal when part of it was made before', async () => {
    const sim = shortOfWorkers({ mode: 'observe', target_proofs_hr: 400 });
    await sim.look();
    sim.configure({ target_proofs_hr: 500 });
    await sim.look();
    expect(sim.actions).toHaveLength(2);
    expect(sim.said).toEqual([
      expect.stringMatching(/^Would launch 1 worker /),
      expect.stringMatching(/^Would launch 2 workers \(130 proofs/),
    ]);
  });

  it('counts launches that await approval, and asks for no stand-in for a rejected one', async () => {
    const sim = shortOfWorkers({ mode: 'approve' });
    await sim.pass(5 * MINUTE, BACKLOG);
    expect(sim.said).toEqual([expect.stringMatching(/^Asked for approval to launch 2 workers/)]);

    sim.must('operator.approve', { id: 1 });
    sim.instruct('And now?');
    await sim.look();
    expect(sim.said[1]).toContain('65 proofs/h booting and 65 proofs/h awaiting approval');

    sim.must('operator.reject', { id: 2 });
    await sim.pass(5 * MINUTE, BACKLOG);
    expect(sim.actions.map(({ offer_id, status }) => [offer_id, status])).toEqual([
      [1, 'done'],
      [2, 'rejected'],
    ]);

    sim.configure({ target_proofs_hr: 550 });
    await sim.pass(MINUTE, BACKLOG);
    expect(sim.actions.slice(2)).toMatchObject([{ offer_id: 3, status: 'pending' }]);
  });

  it('takes the next offer when the search still shows one that has gone', async () => {
    const sim = shortOfWorkers();
    const listed = await sim.offers();
    sim.market = sim.market.slice(1);
    jest.spyOn(sim, 'offers').mockResolvedValue(listed);
    await sim.pass(2 * MINUTE, BACKLOG);
    expect(sim.launched.map(({ offer_id }) => offer_id)).toEqual([2, 3]);
    expect(sim.said[0]).toContain('1 request was refused: Offer 1 is not on the market.');
  });

  it('alerts once while the search keeps failing, and rents when it works again', async () => {
    const sim = shortOfWorkers();
    const search = jest.spyOn(sim, 'offers');
    search.mockResolvedValue({ status: 'unavailable', reason: 'HTTP 500' });
    await sim.pass(MINUTE, BACKLOG);
    expect(sim.alerts).toEqual([]);
    await sim.pass(5 * MINUTE, BACKLOG);
    expect(sim.alerts).toEqual([expect.stringMatching(/no offer to rent.*failed: HTTP 500/)]);

    search.mockRestore();
    await sim.pass(MINUTE, BACKLOG);
    expect([sim.launched.length, sim.fleet.alerts.size]).toEqual([2, 0]);
  });

  it('alerts when no offer suits and nobody is at work', async () => {
    const [empty, working] = [new AgentSim(null), shortOfWorkers()];
    for (const sim of [empty, working]) {
      sim.market = [];
      await sim.pass(5 * MINUTE, BACKLOG);
    }
    expect(empty.alerts).toEqual([expect.stringContaining('Check offer_filter')]);
    expect(working.alerts).toEqual([]);
  });

  it.each([
    ['work waits and all idle', false, { pending: BACKLOG }],
    ['all are busy and complete nothing', true, { pending: BACKLOG, completions_per_hr: 0 }],
    ['all idle for work that never comes', false, { upcoming: [{ in_s: 900, count: 200 }] }],
  ])('alerts when for an hour %s', async (_, busy, stuck) => {
    const sim = new AgentSim(null, { target_proofs_hr: 130 });
    const workers = sim.running(2);
    const lookAfter = async (span, figures = stuck) => {
      sim.now += span;
      sim.demand(0, figures);
      await sim.look();
    };
    for (const uuid of workers) sim.beat(uuid, busy);
    await lookAfter(0);
    await lookAfter(59 * MINUTE);
    expect(sim.alerts).toEqual([]);
    await lookAfter(MINUTE);
    expect(sim.alerts).toEqual([expect.stringMatching(/do none of them. They cost \$0.96/)]);

    sim.beat(workers[0], true);
    await lookAfter(MINUTE, { ...stuck, completions_per_hr: 3 });
    expect(sim.fleet.alerts.size).toBe(0);
  });

  it('searches the marketplace only when the planner wants offers', async () => {
    const sim = new AgentSim(null);
    const searches = jest.spyOn(sim, 'offers');
    await sim.pass(HOUR, 0);
    expect(searches).not.toHaveBeenCalled();
  });

  it('stops an idle worker, and takes it back when work returns', async () => {
    const sim = new AgentSim(null, { target_proofs_hr: 60 });
    const [uuid] = sim.running(1);
    sim.beat(uuid, false);
    await sim.pass(15 * MINUTE, 0);
    expect(sim.fleet.instances.get(uuid).state).toBe('draining');
    await sim.pass(MINUTE, BACKLOG);
    expect(sim.said).toEqual([
      expect.stringMatching(/^Stopped 1 worker \(65 proofs/),
      expect.stringMatching(/^Took back 1 worker/),
    ]);
  });

  it.each([-3 * HOUR, 3 * HOUR])(
    'stops an idle worker on time if the clock jumps by %i ms',
    async (step) => {
      const timeToStop = async (by) => {
        const sim = new AgentSim(null, { target_proofs_hr: 60 });
        const [uuid] = sim.running(1);
        const began = sim.now;
        sim.beat(uuid, false);
        await sim.pass(MINUTE, 0);
        sim.fleet = evolve(sim.fleet, stamp(clockStepped(by), (sim.now += by)));
        sim['observed'] = inStepWith(sim.fleet, sim['observed']);
        await sim.pass(15 * MINUTE, 0);
        return sim.fleet.instances.get(uuid).entered_at - by - began;
      };

      expect(await timeToStop(0)).toBeGreaterThan(2 * MINUTE);
      expect(await timeToStop(step)).toBe(await timeToStop(0));
    },
  );

  it("answers an operator's message, once", async () => {
    const sim = new AgentSim(null);
    sim.instruct('How are things?');
    await sim.pass(MINUTE, 0);
    sim.restart();
    await sim.pass(MINUTE, 0);
    expect(sim.said).toEqual([expect.stringMatching(/^No change: .*No model is configured/)]);
  });
});
