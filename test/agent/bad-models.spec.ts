import { MINUTE } from '@drover/fleet';
import { call, followsPlan, inTurn, neverAnswers, startModel } from '../support/model';
import { freePort } from '../support/ports';
import { BACKLOG, modelAt, AgentSim, useModel } from './harness';

const used = useModel();
const order = { offer_id: 17, reason: 'more' };
const httpError = (status, headers = {}) =>
  inTurn({ status, headers, body: '{"error": {"message": "No."}}' });
const body = (sent) => inTurn({ status: 200, body: JSON.stringify(sent) });

function shortOfWorkers(model = used.model, settings = {}) {
  const sim = new AgentSim(model, settings);
  sim.running(6);
  sim.demand(BACKLOG);
  return sim;
}

async function expectTakeOver(sim: AgentSim, failure: string) {
  const run = await sim.look();
  expect(run).toMatchObject({ decided_by: 'planner', failure: expect.stringContaining(failure) });
  expect(sim.launched.map(({ offer_id }) => offer_id)).toEqual([1, 2]);
  expect(sim.alerts).toEqual([expect.stringContaining(failure)]);
}

describe('the planner takes over, with one alert, from a model that', () => {
  it.each([
    ['fails', httpError(500), 'answered 500', 3],
    ['is rate-limited', httpError(429), 'answered 429', 3],
    ['is rate-limited for long', httpError(429, { 'retry-after': '3600' }), 'answered 429', 1],
    ['refuses the key', httpError(401), 'Check OPENAI_API_KEY', 1],
    [
      'is a web page',
      inTurn({ status: 200, body: '<html>' }),
      'not answer with a chat completion',
      1,
    ],
    [
      'has an error inside a 200',
      body({ error: { code: 402, message: 'Insufficient credits' } }),
      'answered 402. Insufficient credits',
      1,
    ],
    [
      "passes on its provider's error",
      body({ error: { code: 502, message: 'Provider error', metadata: { raw: 'Overloaded' } } }),
      'answered 502. Provider error: Overloaded',
      3,
    ],
    [
      'breaks off with an error',
      body({ choices: [{ message: { content: 'I' }, error: { code: 400, message: 'Flagged' } }] }),
      'Flagged',
      1,
    ],
    [
      'has an error inside an array',
      inTurn({ status: 400, body: '[{"error": {"code": 400, "message": "API key not valid"}}]' }),
      'answered 400. API key not valid',
      1,
    ],
    ['has a bare error', body({ error: 'No model is loaded' }), 'error. No model is loaded', 1],
    ['has no choices', body({ choices: [] }), 'not answer with a chat completion', 1],
    [
      'has odd tool calls',
      body({ choices: [{ message: { role: 'assistant', tool_calls: [{}] } }] }),
      'not answer with a chat completion',
      1,
    ],
    ['has an empty message', body({ choices: [{ message: {} }] }), 'empty', 1],
    ['says nothing', inTurn('<think>Hmm.</think>'), 'empty', 1],
    ['only talks', inTurn('I will launch two workers.'), "left the planner's proposal undone", 1],
    [
      'asks only for what is refused',
      inTurn(call('launch_instance', { ...order, offer_id: 99 }), 'Done.'),
      "left the planner's proposal undone",
      2,
    ],
    [
      'writes a call amid its words',
      inTurn('I will rent.\n\n{"name": "launch_instance", "arguments": {"offer_id": 17}}'),
      'tool-call parser and chat template',
      1,
    ],
    ['loops', inTurn(call('get_fleet')), 'not finished after 8 steps', 8],
    ['floods', inTurn(Array(500).fill(call('launch_instance', order))), 'more than 60', 1],
    ['invents tools', inTurn(call('raise_budget')), 'no such tool', 3],
    [
      'breaks its JSON',
      inTurn(call('launch_instance', '{"reason": "more", "offer_id": 17')),
      'not valid JSON',
      3,
    ],
    [
      'gives a wrong type',
      inTurn(call('launch_instance', { ...order, offer_id: [17] })),
      'offer_id',
      3,
    ],
    ['gives up after a slip', inTurn(call('launch_instance', '{'), 'Done.'), 'malformed', 2],
    [
      'is cut off',
      inTurn({ calls: [call('launch_instance', order)], finish_reason: 'length' }),
      'cut off',
      3,
    ],
  ])('%s', async (_, script, failure, requests) => {
    used.server.script = script;
    await expectTakeOver(shortOfWorkers(), failure);
    expect(used.server.requests).toHaveLength(requests);
  });

  it('is down', async () => {
    const model = await modelAt(used.server, {
      OPENAI_BASE_URL: `http://127.0.0.1:${await freePort()}/v1`,
    });
    await expectTakeOver(shortOfWorkers(model), 'ECONNREFUSED');
  });

  it('is slow', async () => {
    // A server of its own, since the request may arrive after the test has ended.
    const server = await startModel(neverAnswers);
    const model = await modelAt(server, { DROVER_MODEL_TIMEOUT_S: '1' });
    await expectTakeOver(shortOfWorkers(model), 'not finished after 1 s').finally(server.stop);
  });

  it('has too small a context', async () => {
    await expectTakeOver(
      shortOfWorkers(used.model, { context_tokens: 1000 }),
      'context_tokens is 1000',
    );
    expect(used.server.requests).toEqual([]);
  });
});

describe('a model that fails', () => {
  it('half-way through leaves the planner only the rest to do', async () => {
    used.server.script = inTurn(call('launch_instance', order), { status: 400 });
    const sim = shortOfWorkers();
    await sim.look();
    expect(sim.launched.map(({ offer_id }) => offer_id)).toEqual([17, 1]);
  });

  it('again and again raises one alert, which ends when it works', async () => {
    used.server.script = httpError(400);
    const sim = shortOfWorkers();
    for (const text of ['Hello?', 'Anyone?']) {
      sim.instruct(text);
      await sim.pass(MINUTE, BACKLOG);
    }
    expect(used.server.requests).toHaveLength(2);
    expect(sim.said).toEqual(Array(2).fill(expect.stringContaining('The model failed.')));

    used.server.script = followsPlan;
    sim.instruct('Now?');
    await sim.pass(MINUTE, BACKLOG);
    expect([sim.alerts.length, sim.fleet.alerts.size]).toEqual([1, 0]);
    expect(used.server.requests).toHaveLength(3);
  });

  it('slowly is not waited for again until agent_interval_s has passed', async () => {
    const sim = shortOfWorkers();
    used.server.script = () => ((sim.now += MINUTE), { status: 400 });
    await sim.look();
    sim.configure({ target_proofs_hr: 560 });
    await sim.look();
    expect([used.server.requests.length, sim.launched.length]).toEqual([1, 3]);
    await sim.pass(5 * MINUTE, BACKLOG);
    sim.configure({ max_dph: 11 });
    await sim.look();
    expect(used.server.requests).toHaveLength(2);
  });

  it('once, or slips once, goes on', async () => {
    const answers = [
      { status: 503 },
      call('apply_plan', '{"reason'),
      call('apply_plan', { reason: 'Yes.' }),
      'Done.',
    ];
    used.server.script = () => answers.shift();
    const sim = shortOfWorkers();
    expect(await sim.look()).toMatchObject({ decided_by: 'model', verdict: 'acted' });
    expect(sim.alerts).toEqual([]);
  });
});

describe('only the configured server is contacted', () => {
  let bystander;
  beforeEach(async () => void (bystander = await startModel()));
  afterEach(() => bystander.stop());

  it('when it redirects', async () => {
    used.server.script = httpError(307, { location: `${bystander.url}/chat/completions` });
    await expectTakeOver(shortOfWorkers(), 'Redirects are not followed');
    expect(bystander.requests).toEqual([]);
  });

  it.each(['my-codex', 'gpt-5-pro', 'qwen3.5-122b'])(
    'with plain chat completions, for %s',
    async (name) => {
      await shortOfWorkers(await modelAt(used.server, { DROVER_MODEL: name })).look();
      const sent = used.server.requests.map(({ path, headers, body }) => [
        path,
        body.model,
        body.stream,
        headers.authorization,
      ]);
      expect(sent).toEqual(Array(2).fill(['/v1/chat/completions', name, false, undefined]));
    },
  );

  it('with the key, which no alert repeats', async () => {
    used.server.script = ({ headers }) => ({
      status: 401,
      body: JSON.stringify({ error: { message: `Bad: ${headers.authorization}` } }),
    });
    await expectTakeOver(
      shortOfWorkers(await modelAt(used.server, { OPENAI_API_KEY: 'sk-secret' })),
      'Bad: Bearer [key]',
    );
  });
});

describe('an instruction that no model can read', () => {
  const text = 'Rent nothing in the next two hours';

  async function afterTheModelFails() {
    const sim = new AgentSim(used.model);
    sim.running(6);
    sim.must('operator.instruct', { text, key: 'one' });
    used.server.script = inTurn('I will rent nothing.');
    await sim.look();
    used.server.script = httpError(401);
    sim.demand(BACKLOG);
    await sim.look();
    sim.must('controller.sweep', {});
    return sim;
  }

  it("makes the planner's launches wait for approval, with a page that names it", async () => {
    const sim = await afterTheModelFails();

    expect(sim.actions.map(({ status }) => status)).toEqual(['pending', 'pending']);
    expect(sim.alerts).toContainEqual(expect.stringContaining(text));
    sim.must('operator.approve', { id: 1 });
    expect(sim.launched).toHaveLength(1);
  });

  it('holds up no stop for a cap, and no launch once it is withdrawn', async () => {
    const sim = await afterTheModelFails();

    sim.must('operator.withdraw', { id: 1 });
    sim.must('controller.sweep', {});
    await sim.pass(MINUTE, BACKLOG);
    expect(sim.launched).toHaveLength(2);

    sim.must('operator.instruct', { text, key: 'two' });
    sim.must('operator.configure', { patch: { max_dph: 0.1 } });
    await sim.pass(MINUTE, BACKLOG);
    expect(sim.actions).toContainEqual(expect.objectContaining({ kind: 'stop', status: 'done' }));
  });
});
