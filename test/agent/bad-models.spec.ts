import { MINUTE } from '@drover/fleet';
import { call, followsPlan, inTurn, neverAnswers, startModel } from '../support/model';
import { freePort } from '../support/ports';
import { BACKLOG, modelAt, Shift, useModel } from './harness';

const used = useModel();
const order = { offer_id: 17, reason: 'more' };
const httpError = (status, headers = {}) =>
  inTurn({ status, headers, body: '{"error": {"message": "No."}}' });
const body = (sent) => inTurn({ status: 200, body: JSON.stringify(sent) });

function shortOfWorkers(model = used.model, settings = {}) {
  const shift = new Shift(model, settings);
  shift.running(6);
  shift.demand(BACKLOG);
  return shift;
}

async function expectTakeOver(shift: Shift, failure: string) {
  const run = await shift.look();
  expect(run).toMatchObject({ decided_by: 'planner', failure: expect.stringContaining(failure) });
  expect(shift.launched.map(({ offer_id }) => offer_id)).toEqual([1, 2]);
  expect(shift.alerts).toEqual([expect.stringContaining(failure)]);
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
    const shift = shortOfWorkers();
    await shift.look();
    expect(shift.launched.map(({ offer_id }) => offer_id)).toEqual([17, 1]);
  });

  it('again and again raises one alert, which ends when it works', async () => {
    used.server.script = httpError(400);
    const shift = shortOfWorkers();
    for (const text of ['Hello?', 'Anyone?']) {
      shift.tell(text);
      await shift.pass(MINUTE, BACKLOG);
    }
    expect(used.server.requests).toHaveLength(2);
    expect(shift.said).toEqual(Array(2).fill(expect.stringContaining('The model failed.')));

    used.server.script = followsPlan;
    shift.tell('Now?');
    await shift.pass(MINUTE, BACKLOG);
    expect([shift.alerts.length, shift.fleet.alerts.size]).toEqual([1, 0]);
    expect(used.server.requests).toHaveLength(3);
  });

  it('slowly is not waited for again until agent_interval_s has passed', async () => {
    const shift = shortOfWorkers();
    used.server.script = () => ((shift.now += MINUTE), { status: 400 });
    await shift.look();
    shift.configure({ target_proofs_hr: 560 });
    await shift.look();
    expect([used.server.requests.length, shift.launched.length]).toEqual([1, 3]);
    await shift.pass(5 * MINUTE, BACKLOG);
    shift.configure({ max_dph: 11 });
    await shift.look();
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
    const shift = shortOfWorkers();
    expect(await shift.look()).toMatchObject({ decided_by: 'model', verdict: 'acted' });
    expect(shift.alerts).toEqual([]);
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
    const shift = new Shift(used.model);
    shift.running(6);
    shift.must('operator.instruct', { text, key: 'one' });
    used.server.script = inTurn('I will rent nothing.');
    await shift.look();
    used.server.script = httpError(401);
    shift.demand(BACKLOG);
    await shift.look();
    shift.must('controller.sweep', {});
    return shift;
  }

  it("makes the planner's launches wait for approval, with a page that names it", async () => {
    const shift = await afterTheModelFails();

    expect(shift.actions.map(({ status }) => status)).toEqual(['pending', 'pending']);
    expect(shift.alerts).toContainEqual(expect.stringContaining(text));
    shift.must('operator.approve', { id: 1 });
    expect(shift.launched).toHaveLength(1);
  });

  it('holds up no stop for a cap, and no launch once it is withdrawn', async () => {
    const shift = await afterTheModelFails();

    shift.must('operator.withdraw', { id: 1 });
    shift.must('controller.sweep', {});
    await shift.pass(MINUTE, BACKLOG);
    expect(shift.launched).toHaveLength(2);

    shift.must('operator.instruct', { text, key: 'two' });
    shift.must('operator.configure', { patch: { max_dph: 0.1 } });
    await shift.pass(MINUTE, BACKLOG);
    expect(shift.actions).toContainEqual(expect.objectContaining({ kind: 'stop', status: 'done' }));
  });
});
