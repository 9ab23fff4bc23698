import { clockStepped, DAY, evolve, HOUR, inStepWith, MINUTE, stamp } from '@drover/fleet';
import { BACKLOG, Shift } from './harness';

function shortOfWorkers(settings = {}) {
  const shift = new Shift(null, settings);
  shift.running(6);
  shift.demand(BACKLOG);
  return shift;
}

describe('with no model', () => {
  it('rents two workers for 390 of 500 proofs an hour, however often it looks', async () => {
    const shift = shortOfWorkers();
    const run = await shift.look();
    await shift.pass(30 * MINUTE, BACKLOG);

    expect(shift.actions.map(({ run_id, status }) => [run_id, status])).toEqual([
      [run.id, 'done'],
      [run.id, 'done'],
    ]);
    expect(run).toMatchObject({ decided_by: 'planner', verdict: 'acted', action_ids: [1, 2] });
    expect(shift.said).toEqual([
      expect.stringMatching(
        /^Launched 2 workers \(130 proofs\/h, \$0\.90\/h\): the queue holds 2,?000/,
      ),
    ]);
    expect(shift.logbook.runs.size).toBe(1);
  });

  it('writes nothing in an idle day', async () => {
    const shift = new Shift(null);
    shift.demand(0);
    await shift.look();
    const [saves, events] = [jest.spyOn(shift.logbook, 'saveProgress'), shift.events.length];
    await shift.pass(DAY, 0, 5 * MINUTE);
    expect([shift.said, shift.logbook.runs.size, shift.events.length]).toEqual([[], 0, events]);
    expect(saves).not.toHaveBeenCalled();
  });

  it('proposes once in observe, although offers change and it restarts', async () => {
    const shift = shortOfWorkers({ mode: 'observe' });
    await shift.look();
    shift.market = shift.market.slice(5);
    await shift.pass(2 * HOUR, BACKLOG);
    shift.restart();
    await shift.pass(5 * MINUTE, BACKLOG);
    expect(shift.actions.map(({ status }) => status)).toEqual(['proposed', 'proposed']);
    expect(shift.said).toEqual([expect.stringMatching(/^Would launch 2 workers/)]);

    shift.configure({ mode: 'auto' });
    await shift.look();
    expect(shift.launched).toHaveLength(2);
  });

  it('tells of the whole proposal when part of it was made before', async () => {
    const shift = shortOfWorkers({ mode: 'observe', target_proofs_hr: 400 });
    await shift.look();
    shift.configure({ target_proofs_hr: 500 });
    await shift.look();
    expect(shift.actions).toHaveLength(2);
    expect(shift.said).toEqual([
      expect.stringMatching(/^Would launch 1 worker /),
      expect.stringMatching(/^Would launch 2 workers \(130 proofs/),
    ]);
  });

  it('counts launches that await approval, and asks for no stand-in for a rejected one', async () => {
    const shift = shortOfWorkers({ mode: 'approve' });
    await shift.pass(5 * MINUTE, BACKLOG);
    expect(shift.said).toEqual([expect.stringMatching(/^Asked for approval to launch 2 workers/)]);

    shift.must('operator.approve', { id: 1 });
    shift.tell('And now?');
    await shift.look();
    expect(shift.said[1]).toContain('65 proofs/h booting and 65 proofs/h awaiting approval');

    shift.must('operator.reject', { id: 2 });
    await shift.pass(5 * MINUTE, BACKLOG);
    expect(shift.actions.map(({ offer_id, status }) => [offer_id, status])).toEqual([
      [1, 'done'],
      [2, 'rejected'],
    ]);

    shift.configure({ target_proofs_hr: 550 });
    await shift.pass(MINUTE, BACKLOG);
    expect(shift.actions.slice(2)).toMatchObject([{ offer_id: 3, status: 'pending' }]);
  });

  it('takes the next offer when the search still shows one that has gone', async () => {
    const shift = shortOfWorkers();
    const listed = await shift.offers();
    shift.market = shift.market.slice(1);
    jest.spyOn(shift, 'offers').mockResolvedValue(listed);
    await shift.pass(2 * MINUTE, BACKLOG);
    expect(shift.launched.map(({ offer_id }) => offer_id)).toEqual([2, 3]);
    expect(shift.said[0]).toContain('1 request was refused: Offer 1 is not on the market.');
  });

  it('alerts once while the search keeps failing, and rents when it works again', async () => {
    const shift = shortOfWorkers();
    const search = jest.spyOn(shift, 'offers');
    search.mockResolvedValue({ status: 'unavailable', reason: 'HTTP 500' });
    await shift.pass(MINUTE, BACKLOG);
    expect(shift.alerts).toEqual([]);
    await shift.pass(5 * MINUTE, BACKLOG);
    expect(shift.alerts).toEqual([expect.stringMatching(/no offer to rent.*failed: HTTP 500/)]);

    search.mockRestore();
    await shift.pass(MINUTE, BACKLOG);
    expect([shift.launched.length, shift.fleet.alerts.size]).toEqual([2, 0]);
  });

  it('alerts when no offer suits and nobody is at work', async () => {
    const [empty, working] = [new Shift(null), shortOfWorkers()];
    for (const shift of [empty, working]) {
      shift.market = [];
      await shift.pass(5 * MINUTE, BACKLOG);
    }
    expect(empty.alerts).toEqual([expect.stringContaining('Check offer_filter')]);
    expect(working.alerts).toEqual([]);
  });

  it.each([
    ['work waits and all idle', false, { pending: BACKLOG }],
    ['all are busy and complete nothing', true, { pending: BACKLOG, completions_per_hr: 0 }],
    ['all idle for work that never comes', false, { upcoming: [{ in_s: 900, count: 200 }] }],
  ])('alerts when for an hour %s', async (_, busy, stuck) => {
    const shift = new Shift(null, { target_proofs_hr: 130 });
    const workers = shift.running(2);
    const lookAfter = async (span, figures = stuck) => {
      shift.now += span;
      shift.demand(0, figures);
      await shift.look();
    };
    for (const uuid of workers) shift.beat(uuid, busy);
    await lookAfter(0);
    await lookAfter(59 * MINUTE);
    expect(shift.alerts).toEqual([]);
    await lookAfter(MINUTE);
    expect(shift.alerts).toEqual([expect.stringMatching(/do none of them. They cost \$0.96/)]);

    shift.beat(workers[0], true);
    await lookAfter(MINUTE, { ...stuck, completions_per_hr: 3 });
    expect(shift.fleet.alerts.size).toBe(0);
  });

  it('searches the marketplace only when the planner wants offers', async () => {
    const shift = new Shift(null);
    const searches = jest.spyOn(shift, 'offers');
    await shift.pass(HOUR, 0);
    expect(searches).not.toHaveBeenCalled();
  });

  it('stops an idle worker, and takes it back when work returns', async () => {
    const shift = new Shift(null, { target_proofs_hr: 60 });
    const [uuid] = shift.running(1);
    shift.beat(uuid, false);
    await shift.pass(15 * MINUTE, 0);
    expect(shift.fleet.instances.get(uuid).state).toBe('draining');
    await shift.pass(MINUTE, BACKLOG);
    expect(shift.said).toEqual([
      expect.stringMatching(/^Stopped 1 worker \(65 proofs/),
      expect.stringMatching(/^Took back 1 worker/),
    ]);
  });

  it.each([-3 * HOUR, 3 * HOUR])(
    'stops an idle worker on time if the clock jumps by %i ms',
    async (step) => {
      const timeToStop = async (by) => {
        const shift = new Shift(null, { target_proofs_hr: 60 });
        const [uuid] = shift.running(1);
        const began = shift.now;
        shift.beat(uuid, false);
        await shift.pass(MINUTE, 0);
        shift.fleet = evolve(shift.fleet, stamp(clockStepped(by), (shift.now += by)));
        shift['observed'] = inStepWith(shift.fleet, shift['observed']);
        await shift.pass(15 * MINUTE, 0);
        return shift.fleet.instances.get(uuid).entered_at - by - began;
      };

      expect(await timeToStop(0)).toBeGreaterThan(2 * MINUTE);
      expect(await timeToStop(step)).toBe(await timeToStop(0));
    },
  );

  it("answers an operator's message, once", async () => {
    const shift = new Shift(null);
    shift.tell('How are things?');
    await shift.pass(MINUTE, 0);
    shift.restart();
    await shift.pass(MINUTE, 0);
    expect(shift.said).toEqual([expect.stringMatching(/^No change: .*No model is configured/)]);
  });
});
