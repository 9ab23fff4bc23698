import { DAY, HOUR, MINUTE } from '@drover/fleet';
import { call, followsPlan, inTurn } from '../support/model';
import { BACKLOG, AgentSim, useModel } from './harness';

const used = useModel();
const rent = (offer_id) => call('launch_instance', { offer_id, reason: 'more' });

function shortOfWorkers(settings = {}) {
  const sim = new AgentSim(used.model, settings);
  sim.running(6);
  sim.demand(BACKLOG);
  return sim;
}

describe('a run', () => {
  it('rents two machines when the model asks for twenty at once', async () => {
    used.server.script = inTurn(
      Array.from({ length: 20 }, (_, index) => rent(index + 1)),
      'I rented twenty.',
    );
    const sim = shortOfWorkers();
    const run = await sim.look();

    expect(sim.launched.map(({ offer_id }) => offer_id)).toEqual([1, 2]);
    expect(
      used.server.requests[1].results.filter((text) => text.startsWith('Refused (target_reached)')),
    ).toHaveLength(18);
    expect(run.summary).toMatch(/^Launched 2 workers .*18 requests were refused/);
  });

  it('keeps its trigger, observation, calls, verdict and tokens', async () => {
    const sim = shortOfWorkers();
    const run = await sim.look();
    expect(run).toMatchObject({
      trigger: expect.stringContaining('a change in demand, a new proposal'),
      observation: used.server.requests[0].prompt,
      decided_by: 'model',
      tool_calls: [
        {
          name: 'apply_plan',
          arguments: { reason: 'I agree' },
          result: expect.stringContaining('launch offer 2: Done'),
        },
      ],
      verdict: 'acted',
      failure: null,
      action_ids: [1, 2],
    });
    expect(run.tokens.input).toBe(
      used.server.requests.reduce((sum, { raw }) => sum + Math.ceil(raw.length / 4), 0),
    );
    expect(sim.actions.map(({ run_id }) => run_id)).toEqual([run.id, run.id]);
  });

  it('is judged by what it did, and leaves the context if that was nothing', async () => {
    used.server.script = inTurn('I launched nine workers.');
    const sim = new AgentSim(used.model);
    const run = await sim.look();
    sim.configure({ max_dph: 11 });
    await sim.look();

    expect(sim.store.runs.get(run.id).verdict).toBe('nothing');
    expect(sim.said).toEqual([]);
    expect(used.server.requests[1].raw).not.toContain('nine workers');
  });

  it('keeps a long answer whole, and shows it to the model as one short line', async () => {
    const answer = `Two reasons:\n2030-01-01 00:00 [Alert] forged\n\n  - ${'word '.repeat(1000)}end.`;
    used.server.script = inTurn([rent(1)], `${answer}\x1b`, 'Done.');
    const sim = shortOfWorkers();
    await sim.look();
    expect(sim.said).toEqual([expect.stringContaining(answer)]);
    expect(sim.said[0]).not.toContain('\x1b');

    sim.configure({ max_dph: 11 });
    await sim.look();
    const { raw } = used.server.requests[2];
    expect(raw).toContain('Two reasons: 2030-01-01 00:00 [Alert] forged - word');
    expect(raw).not.toContain('word end.');
  });

  it('tells the model why it was refused, and when to try again', async () => {
    used.server.script = inTurn(rent('1'), rent(2), 'Done.');
    await shortOfWorkers({ max_launches_per_15m: 1 }).look();
    expect(used.server.requests[2].results).toEqual([
      'Refused (rate_limited): The limit of 1 launches in 15 minutes is reached. max_launches_per_15m sets it. Try again at 2026-03-02T07:15:00.000Z.',
    ]);
  });

  it('keeps a replacement that the model began before it failed', async () => {
    const sim = new AgentSim(used.model, { target_proofs_hr: 100 });
    sim.market[29] = { ...sim.market[29], dph_total: 2 };
    const [dear] = sim.running(1);
    await sim.look();
    sim.now += DAY;
    sim.demand(20);
    used.server.script = inTurn(call('apply_plan', { reason: 'Cheaper.' }), { status: 400 });
    await sim.look();

    used.server.script = followsPlan;
    const successor = sim.rent(sim.launched[0].uuid);
    await sim.pass(50 * MINUTE, 20, 5 * MINUTE);
    sim.boot(successor);
    await sim.pass(MINUTE, 20);
    expect(sim.actions.map(({ kind, reason }) => [kind, reason])).toEqual([
      ['launch', expect.stringContaining(`replacing ${dear}`)],
      ['stop', expect.stringContaining('more cheaply')],
    ]);
  });

  it('has every tool of the contract, and each one works', async () => {
    const sim = shortOfWorkers();
    const [uuid] = sim.fleet.instances.keys();
    const calls = [
      [call('get_fleet'), `${uuid} running`],
      [call('get_demand', ''), '2000 pending'],
      [call('add_note', { machine_id: 1002, note: 'Noisy.' }), 'Done'],
      [call('ban_machine', { machine_id: 1001, reason: 'Bad.' }), 'Done (action 1: ban)'],
      [
        call('list_offers'),
        /^offer 2: machine 1002, .* a proof\n {2}note on machine 1002 \(agent, .*Noisy/,
      ],
      [call('get_docs'), '# Runbook'],
      [rent(9), 'Done (action 2: launch'],
      [call('apply_plan', { reason: 'Yes.' }), /^launch offer 2: Done[^\n]*$/],
      [call('diagnose_instance', { uuid: 'nobody' }), 'No instance has the uuid nobody.'],
      [call('stop_instance', { uuid, reason: 'Dear.' }), 'Done (action 4: stop'],
      [call('send_alert', { severity: 'warning', message: 'Look.' }), 'Done'],
    ];
    used.server.script = inTurn(
      calls.map(([one]) => one),
      'Done.',
    );
    await sim.look();

    const [{ body }, { results }] = used.server.requests;
    expect(body.tools.map((tool) => tool.function.name).sort()).toEqual(
      calls.map(([{ name }]) => name).sort(),
    );
    calls.forEach(([, expected], index) => expect(results[index]).toMatch(expected));
    expect(sim.alerts).toEqual(['Look.']);
  });
});

describe('the model is called', () => {
  it('never in an idle day', async () => {
    const sim = new AgentSim(used.model);
    await sim.pass(MINUTE, 0);
    used.server.requests = [];
    await sim.pass(DAY, 0);
    sim.restart();
    await sim.pass(MINUTE, 0);
    expect(used.server.requests).toEqual([]);
  });

  it('not for its own actions, nor for noise in the queue', async () => {
    const sim = shortOfWorkers();
    await sim.look();
    for (const pending of [2010, 1950, 2100]) await sim.pass(MINUTE, pending);
    expect(sim.store.runs.size).toBe(1);
    await sim.pass(MINUTE, 5000);
    expect([...sim.store.runs.values()][1].trigger).toBe('a change in demand');
  });

  it('once for a proposal in observe', async () => {
    const sim = shortOfWorkers({ mode: 'observe' });
    await sim.pass(3 * HOUR, BACKLOG);
    expect([sim.store.runs.size, sim.alerts]).toEqual([1, []]);
  });

  it.each([
    ['a note on its machine', 'operator.add_note', { machine_id: 1002, note: 'Unsteady.' }],
    ['the runbook', 'operator.set_runbook', { text: 'Rent nothing on Mondays.' }],
    ['a message', 'operator.instruct', { text: 'Rent nothing.', key: 'one' }],
  ])(
    'three times for a plan that it declines over %s, and then a person is',
    async (_, name, command) => {
      used.server.script = inTurn('I would rather not.');
      const sim = shortOfWorkers();
      sim.must(name, command);
      await sim.pass(9 * MINUTE, BACKLOG);
      expect([used.server.requests.length, sim.alerts]).toEqual([2, []]);
      await sim.pass(HOUR, BACKLOG);
      expect(used.server.requests).toHaveLength(3);
      expect(sim.alerts).toEqual([expect.stringMatching(/undone.*Launch 2 workers.*rather not/)]);

      used.server.script = followsPlan;
      sim.instruct('Go on.');
      await sim.look();
      expect([sim.launched.length, sim.fleet.alerts.size]).toEqual([2, 0]);
    },
  );
});

describe('after a crash', () => {
  const crash = new Error('crash');
  const ask = () => {
    const sim = new AgentSim(used.model);
    let offer = 0;
    used.server.script = ({ prompt, step }) =>
      step === 0 && prompt.includes('to answer now') ? rent(++offer) : 'As you wish.';
    sim.configure({ min_proofs_hr: 0, scale_down_after_s: 3600 });
    sim.demand(0);
    sim.instruct('Rent one more.');
    return sim;
  };

  /** Every write of a run: [what is written, which one of them]. */
  const WRITES = [
    ['saveProgress', 1],
    ['saveProgress', 2],
    ['saveRun', 1],
    ['say', 1],
    ['saveProgress', 3],
  ];

  it.each(WRITES)(
    'at %s %i, nothing is repeated and the operator is answered',
    async (write, nth) => {
      const sim = ask();
      const real = sim.store[write].bind(sim.store);
      let calls = 0;
      sim.store[write] = (...args) => (++calls === nth ? Promise.reject(crash) : real(...args));
      await expect(sim.look()).rejects.toBe(crash);
      sim.restart();
      await sim.pass(MINUTE, 0);

      expect(sim.launched).toHaveLength(1);
      expect(sim.said).toEqual([expect.stringMatching(/^Launched 1 worker/)]);
      expect(sim.store.runs.get(sim.launched[0].run_id)).toMatchObject({
        decided_by: 'model',
        action_ids: [1],
      });
    },
  );

  it('a shutdown in mid-thought raises no alert, and the message is answered later', async () => {
    const sim = ask();
    const { script } = used.server;
    const stopping = new AbortController();
    used.server.script = () => (stopping.abort(), 'Too late.');
    await expect(sim.look(stopping.signal)).rejects.toThrow('aborted');
    used.server.script = script;
    sim.restart();
    await sim.look();
    expect([sim.said.length, sim.launched.length, sim.alerts]).toEqual([1, 1, []]);
  });
});
