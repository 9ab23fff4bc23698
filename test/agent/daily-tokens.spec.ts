import { DAY, HOUR, MINUTE, tokensToday } from '@drover/fleet';
import { eventually } from '../support/eventually';
import { call, inTurn, neverAnswers } from '../support/model';
import { AgentSim, BACKLOG, useModel } from './harness';

const used = useModel();
const today = (sim: AgentSim) => tokensToday(sim.fleet, sim.now);
const USED_UP = expect.stringContaining("The model has used the day's tokens");

function shortOfWorkers(max_daily_tokens: number | null, model = used.model) {
  const sim = new AgentSim(model, { max_daily_tokens });
  sim.running(6);
  sim.demand(BACKLOG);
  return sim;
}

describe('max_daily_tokens', () => {
  it('counts runs and diagnoses', async () => {
    const sim = shortOfWorkers(null);
    const { tokens } = await sim.look();
    expect(today(sim)).toBe(tokens.input + tokens.output);
    expect(tokens.input).toBeGreaterThan(1000);

    await sim.agent.diagnoser.diagnose(sim.launched[0].uuid, new AbortController().signal);
    expect(today(sim)).toBeGreaterThan(tokens.input + tokens.output + 100);
  });

  it('counts by estimate where the server reports no usage', async () => {
    const choices = [{ message: { content: 'All is well.' } }];
    used.server.script = inTurn({ status: 200, body: JSON.stringify({ choices }) });
    const sim = shortOfWorkers(null);
    await sim.look();
    expect(today(sim)).toBeGreaterThan(1000);
  });

  it('counts a request that was given up', async () => {
    const sim = new AgentSim(used.model);
    const patience = new AbortController();
    used.server.script = (request) => (patience.abort(), neverAnswers(request));
    await sim.agent.diagnoser.diagnose(sim.booting(1)[0], patience.signal);
    await eventually(() => expect(today(sim)).toBeGreaterThan(300));
  });

  it('ends a run at the request that reaches it, and the planner goes on with one alert', async () => {
    used.server.script = inTurn(call('get_fleet'));
    const sim = shortOfWorkers(100);
    expect(await sim.look()).toMatchObject({ decided_by: 'planner', verdict: 'acted' });

    sim.restart();
    sim.configure({ target_proofs_hr: 560 });
    await sim.pass(HOUR / 2, BACKLOG);
    await sim.agent.diagnoser.diagnose(sim.launched[0].uuid, new AbortController().signal);
    expect(sim.launched).toHaveLength(3);
    expect(used.server.requests).toHaveLength(1);
    expect(sim.alerts).toEqual([USED_UP]);
  });

  it("tells an operator why their message is unread, and holds the planner's launches", async () => {
    const sim = shortOfWorkers(0);
    sim.instruct('Rent nothing.');
    await sim.look();
    expect(sim.said).toEqual([expect.stringContaining('used up (max_daily_tokens)')]);
    expect(sim.actions.map(({ status }) => status)).toEqual(['pending', 'pending']);
  });

  it.each([
    ['the next day', (sim: AgentSim) => void (sim.now += DAY - (sim.now % DAY))],
    ['a higher limit', (sim: AgentSim) => sim.configure({ max_daily_tokens: 100_000 })],
  ])('gives the model back with %s, and clears the alert', async (_, lift) => {
    const sim = new AgentSim(used.model, { max_daily_tokens: 100 });
    await sim.pass(MINUTE, 0);
    expect(sim.alerts).toEqual([USED_UP]);

    lift(sim);
    await sim.look();
    expect(sim.fleet.alerts.size).toBe(0);
    sim.instruct('Are you back?');
    expect(await sim.look()).toMatchObject({ decided_by: 'model' });
  });

  it('raises no alert when there is no model', async () => {
    const sim = shortOfWorkers(0, null);
    await sim.look();
    expect([sim.launched.length, sim.alerts]).toEqual([2, []]);
  });
});
