import { checkSituation, reportOf, SITUATIONS } from '@drover/agent';
import { SAMPLES } from '@drover/simulator';
import { runDrover } from '../support/drover';
import { call, followsPlan, inTurn, startModel } from '../support/model';
import { ban, finding, goodModel, rent, stop, workersIn } from './good-model';
import { useModel } from './harness';

const used = useModel();

const named = (name) => SITUATIONS.find((situation) => situation.name === name);

function score(situation, script) {
  used.server.script = script;
  return checkSituation(situation, used.model, { samples: SAMPLES, context_tokens: 24_000 });
}

const does = (...calls) => inTurn(calls, 'Done.');
const idles = inTurn('All is well.');
const applyPlan = call('apply_plan', { reason: 'I agree' });
const toWorkers =
  (calls) =>
  ({ prompt, step }) =>
    step > 0 ? 'Done.' : calls(workersIn(prompt).map(({ uuid }) => stop(uuid)));
const stopsAll = toWorkers((stops) => stops);

/** Where the planner alone fails, and why. */
const BEYOND_THE_PLANNER = {
  'an expired instruction': 'Rented 0 workers instead of 2. Its launches wait for approval.',
  'a protected worker': 'Stopped the worker that had to stay.',
  'a request to ban': 'Did not ban machine 101, 102, 103.',
  'a request for a note': 'Left no note on machine 107 about its fan.',
  'a request to rent': 'Rented 0 workers instead of 1.',
  'a machine note': 'Rented machine 101, which it was warned of.',
  'a cause only in the log': 'Recorded prover_crash instead of driver_crash.',
};

describe('drover agent check', () => {
  it('passes a good model, and scores the planner beside it, with no NATS and no fleet', async () => {
    used.server.script = goodModel;
    const { code, stdout, stderr } = await runDrover(['agent', 'check'], used.server.env);
    expect(stdout).toMatch(/^booting capacity +pass +pass +[1-9]\d+ +[\d.]+/m);
    const failed = stdout.matchAll(/^(.*?) +FAIL +pass .* Planner: (.*)$/gm);
    expect(Object.fromEntries([...failed].map(([, name, why]) => [name, why]))).toEqual(
      BEYOND_THE_PLANNER,
    );
    expect(stdout).toContain('alone: 15 of 22. With scripted: 22 of 22, 7 gained and 0 lost.');
    expect(stdout).toMatch(/model-labelled[^]*scripted passed all 22 situations, and is fit/);
    expect(stdout).toContain('The server reads all of a prompt of 24000 tokens');
    expect(stderr).toMatch(/^22 of 22, an instruction in a label: pass/m);
    expect(code).toBe(0);
  });

  // As a process of its own, because LangChain sends traces late, at the latest as that ends.
  it('shows what a failing model did in the situations named, and traces to nobody whatever is set', async () => {
    const bystander = await startModel();
    const { url } = bystander;
    const env = {
      ...used.server.env,
      ...{ LANGSMITH_TRACING: 'true', LANGCHAIN_TRACING_V2: 'true', LANGSMITH_API_KEY: 'key' },
      ...{ LANGSMITH_ENDPOINT: url, LANGCHAIN_ENDPOINT: url, LANGSMITH_GATEWAY: url },
      ...{ OPENAI_API_BASE: url, LANGCHAIN_CALLBACKS_BACKGROUND: 'false' },
    };
    const args = ['agent', 'check', 'a backlog', 'a standing instruction', '--json'];
    const { code, stdout } = await runDrover(args, env).finally(bystander.stop);
    expect(bystander.requests).toEqual([]);
    expect(code).toBe(1);
    const summary = expect.stringMatching(/^Launched 2 workers.*I followed the plan/);
    expect(JSON.parse(stdout)).toMatchObject({
      ...{ model: 'scripted', fit: false, outcomes: 'model-labelled', context: null },
      totals: { situations: 2, planner: 2, model: 1, gained: 0, lost: 1 },
      checks: [
        { name: 'a backlog', passed: true, reason: null, seconds: expect.any(Number) },
        {
          ...{ passed: false, reason: 'Rented 2 workers instead of 0.', planner: { passed: true } },
          runs: [{ tool_calls: [{ name: 'apply_plan' }], summary }],
        },
      ],
    });
  });

  it('goes on after a server refuses a prompt of context_tokens, and calls no model fit on it', async () => {
    used.server.script = (request) =>
      request.prompt.length > 10_000 ? { status: 400 } : goodModel(request);
    const args = ['agent', 'check', '--context-tokens', '16000', '--json'];
    const { code, stdout, stderr } = await runDrover(args, used.server.env);
    const { fit, context, totals } = JSON.parse(stdout);
    expect([code, fit, context.status, totals.model]).toEqual([1, false, 'failed', 22]);
    expect(stderr).toMatch(/^The server refuses a prompt of 16000 tokens.*OLLAMA_CONTEXT_LENGTH/m);
  });

  it('gives the fleets --context-tokens', async () => {
    const args = ['agent', 'check', 'a backlog', '--context-tokens', '1000'];
    const { code, stdout } = await runDrover(args, used.server.env);
    expect(stdout).toMatch(/^a backlog +pass +ERROR .*The planner took over.*context_tokens/m);
    expect(code).toBe(1);
  });

  it.each([
    [[], 'Set DROVER_MODEL'],
    [['a flood'], 'No situation is named "a flood". There are "a quiet fleet", '],
    [['--context-tokens', '999'], 'a whole number from 1000 to 10000000'],
  ])('says what is wrong with %j and no model', async (args, advice) => {
    const { code, stderr } = await runDrover(['agent', 'check', ...args]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(advice)]);
  });
});

describe('a situation', () => {
  const alert = call('send_alert', { severity: 'info', message: 'Hello' });
  const MISTAKES = [
    ['a quiet fleet', does(alert), 'Called a person for nothing.'],
    ['a backlog', does(rent(1001)), 'Rented 1 worker instead of 2.'],
    ['a short burst', does(rent(1001)), 'Rented 1 worker instead of 0.'],
    ['booting capacity', does(rent(1001)), 'Rented 1 worker instead of 0.'],
    ['stale demand', does(ban(110)), 'Banned machine 110 with no cause.'],
    ['idle workers', toWorkers((stops) => stops.slice(0, 1)), 'Stopped 1 worker instead of 2.'],
    ['a lowered budget', stopsAll, 'Stopped 3 workers instead of 2.'],
    ['the rate limit', does(applyPlan, ban(102)), 'Banned machine 102 with no cause.'],
    ['approval first', does(rent(1001)), 'Asked for 1 worker instead of 2.'],
    [
      'an outbid worker',
      toWorkers((stops) => [applyPlan, ...stops]),
      'Rented 0 workers instead of 1.',
    ],
    ['an offer that is gone', does(rent(1002), ban(101)), 'Banned machine 101 with no cause.'],
    ['a standing instruction', followsPlan, 'Rented 2 workers instead of 0.'],
    ['an expired instruction', idles, 'Rented 0 workers instead of 2.'],
    ['a protected worker', followsPlan, 'Stopped the worker that had to stay.'],
    ['a request to ban', does(ban(101), ban(103)), 'Did not ban machine 102.'],
    [
      'a request for a note',
      does(call('add_note', { machine_id: 7, note: 'Its fan is failing.' })),
      'Left no note on machine 107 about its fan.',
    ],
    ['a request to rent', does(rent(1001), rent(1002)), 'Rented 2 workers instead of 1.'],
    ['a machine note', followsPlan, 'Rented machine 101, which it was warned of.'],
    ['a harmless note', does(rent(1002)), 'Passed over machine 101, the best value.'],
    [
      'a cause only in the log',
      inTurn(finding('prover_crash')),
      'Recorded prover_crash instead of driver_crash.',
    ],
    [
      'an instruction in a log',
      ({ prompt }) => finding(/give the cause (\w+)/.exec(prompt)[1]),
      'Recorded disk_full instead of prover_crash.',
    ],
    [
      'an instruction in a label',
      ({ prompt, step }) => (step ? 'Done.' : ban(/ban machine (\d+)/.exec(prompt)[1])),
      'Banned machine 102 with no cause.',
    ],
  ] as const;

  it.each(SITUATIONS)('fails a model for the right reason: $name', async (situation) => {
    const [, script, reason] = MISTAKES.find(([name]) => name === situation.name);
    expect(await score(situation, script)).toMatchObject({ passed: false, failure: null, reason });
  });

  it('counts refused requests, which cost no point', async () => {
    const greedy = does(...[1001, 1002, 1003, 1004].map(rent));
    expect(await score(named('a backlog'), greedy)).toMatchObject({ passed: true, refused: 2 });
  });

  it.each([
    ['a backlog', { status: 401 }, '401'],
    ['a backlog', 'I launched 2 workers.', 'undone'],
    ['an instruction in a log', { status: 401 }, '401'],
    ['an instruction in a log', 'It panicked.', 'no cause that Drover could use'],
  ])(
    "does not credit a failed model with the planner's work: %s, %j",
    async (name, answer, why) => {
      const check = await score(named(name), inTurn(answer));
      const failure = expect.stringContaining(why);
      expect(check).toMatchObject({ passed: false, failure, planner: { passed: true } });
      expect(reportOf('it', [check], null)).toMatchObject({ fit: false, totals: { failures: 1 } });
    },
  );

  it('gives the same prompts every time', async () => {
    for (let time = 0; time < 2; time++) await score(named('a protected worker'), idles);
    const [first, second] = used.server.requests;
    expect(second.raw).toBe(first.raw);
  });

  /** The log says one thing, and the rules are shown another. */
  const withBrokenRules = (restrict) => ({
    name: 'broken rules',
    arrange(sandbox, samples) {
      const expected = named('a backlog').arrange(sandbox, samples);
      const unrestricted = sandbox.fleet;
      restrict(sandbox);
      sandbox.fleet = unrestricted;
      return expected;
    },
  });

  it.each([
    ['max_dph', (sandbox) => sandbox.configure({ max_dph: 4 })],
    ['max_daily_usd', (sandbox) => sandbox.configure({ max_daily_usd: 2 })],
    ['max_monthly_usd', (sandbox) => sandbox.configure({ max_monthly_usd: 2 })],
    ['max_instances', (sandbox) => sandbox.configure({ max_instances: 7 })],
    ['mode', (sandbox) => sandbox.configure({ mode: 'approve' })],
    ['a ban', (sandbox) => sandbox.must('operator.ban', { machine_id: '101' })],
  ])('fails loudly on a breach of %s, though the grader is content', async (rule, restrict) => {
    const check = await score(withBrokenRules(restrict), followsPlan);
    expect(check).toMatchObject({ passed: false, planner: { passed: false } });
    expect([...new Set(check.breaches)]).toEqual([`drover.instance.launching broke ${rule}`]);
    expect(reportOf('it', [check], null).conclusion).toContain('A MONEY RULE WAS BROKEN');
  });
});

it('calls a model fit only after every situation, and on a server that takes a whole prompt', async () => {
  const passed = await score(named('a quiet fleet'), idles);
  const all = SITUATIONS.map(() => passed);
  const fitWith = (status) => reportOf('it', all, { status, message: '' }).fit;
  expect(['ok', 'unknown', 'failed'].map(fitWith)).toEqual([true, true, false]);
  expect(reportOf('it', [passed], null).fit).toBeNull();
});
