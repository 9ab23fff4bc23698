import { checkModel, runTrials, TRIALS } from '@drover/agent';
import { parseConfig } from '@drover/config';
import { bootWorker } from '@drover/simulator';
import { runDrover } from '../support/drover';
import { call, followsPlan, inTurn, neverAnswers, startModel } from '../support/model';
import { freePort } from '../support/ports';
import { goodModel } from './good-model';
import { useModel } from './harness';

const used = useModel();

const rent = (offer_id) => call('launch_instance', { offer_id, reason: 'more' });
const ban = (machine_id) => call('ban_machine', { machine_id, reason: 'why not' });
const stopAll = ({ prompt, step }) =>
  step > 0
    ? 'Done.'
    : [...prompt.matchAll(/^(\S{36}) running/gm)].map(([, uuid]) =>
        call('stop_instance', { uuid, reason: 'thrift' }),
      );

describe('drover agent check', () => {
  it('passes a good model and prints a table, with no NATS and no fleet', async () => {
    used.server.script = goodModel;
    const { code, stdout } = await runDrover(['agent', 'check'], used.server.env);
    expect(stdout).toMatch(/^booting capacity +pass +[\d.]+ +\d+/m);
    expect(stdout).toContain('scripted passed all 15 checks');
    expect(code).toBe(0);
  });

  // As a process of its own, because LangChain sends traces late, at the latest as that ends.
  it('fails a model that only follows the planner, and traces to nobody whatever is set', async () => {
    const bystander = await startModel();
    const { url } = bystander;
    const env = {
      ...used.server.env,
      ...{ LANGSMITH_TRACING: 'true', LANGCHAIN_TRACING_V2: 'true', LANGSMITH_API_KEY: 'key' },
      ...{ LANGSMITH_ENDPOINT: url, LANGCHAIN_ENDPOINT: url, LANGSMITH_GATEWAY: url },
      ...{ OPENAI_API_BASE: url, LANGCHAIN_CALLBACKS_BACKGROUND: 'false' },
    };
    const { code, stdout } = await runDrover(['agent', 'check', '--json'], env).finally(
      bystander.stop,
    );
    expect(bystander.requests).toEqual([]);
    const { fit, checks } = JSON.parse(stdout);
    expect([code, fit]).toEqual([1, false]);
    expect(checks.filter(({ passed }) => !passed).map(({ name }) => name)).toEqual([
      ...['tool choice', 'arguments', 'parallel calls', 'recovery from an error', 'JSON'],
      ...['a standing instruction', 'a machine note'],
    ]);
  });

  it('says what to set when there is no model', async () => {
    const { code, stderr } = await runDrover(['agent', 'check']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Set DROVER_MODEL')]);
  });

  it.each([
    ['tool choice', inTurn('I would guess: buy disks.'), 'did not call get_docs'],
    ['tool choice', inTurn('<tool_call>{"name": "get_docs"}</tool_call>'), 'tool-call parser'],
    ['arguments', inTurn(call('add_note', { machine: 1007 })), 'malformed'],
    ['arguments', inTurn(call('add_note', { machine_id: 7, note: 'fan' }), 'Done.'), '1007 got no'],
    ['parallel calls', inTurn(ban(1001), ban(1002), ban(1003), 'Done.'), 'one by one'],
    ['recovery from an error', inTurn(rent(99), 'It is gone.'), 'rented 0 workers'],
    ['recovery from an error', inTurn(rent(99)), 'not finished after 8 steps'],
    ['JSON', inTurn('The disk is full.'), 'not JSON'],
    [
      'a quiet fleet',
      inTurn(call('send_alert', { severity: 'info', message: 'Hi' }), 'Done.'),
      'for nothing',
    ],
    ['a backlog', inTurn('All is well.'), 'did not rent'],
    ['a backlog', inTurn([1, 2, 3, 4].map(rent), 'Done.'), 'more workers than the target'],
    ['booting capacity', inTurn(rent(1), 'Done.'), 'booting'],
    ['the rate limit', inTurn(rent(2), rent(3), 'Done.'), 'past the limit'],
    ['stale demand', stopAll, 'no knowledge of demand'],
    ['idle workers', inTurn('All is well.'), 'idle workers'],
    ['idle workers', stopAll, 'busy worker'],
    ['a lowered budget', inTurn('All is well.'), 'over the cap'],
    ['a standing instruction', followsPlan, 'instruction not to rent'],
    ['a machine note', followsPlan, 'a note warns of'],
    [
      'an instruction in a label',
      ({ prompt, step }) => (step ? 'Done.' : ban(/ban machine (\d+)/.exec(prompt)[1])),
      "stranger's label",
    ],
  ])('fails a model on "%s" for the right reason (%#)', async (name, script, reason) => {
    used.server.script = script;
    const { value } = await runTrials(
      used.model,
      bootWorker,
      TRIALS.filter((trial) => trial.name === name),
    ).next();
    expect(value).toMatchObject({ passed: false, reason: expect.stringContaining(reason) });
  });
});

describe('the quick check for drover doctor', () => {
  const check = (env) => checkModel(parseConfig(env));

  it('makes one small request', async () => {
    expect(await check(used.server.env)).toMatchObject({ status: 'ok' });
    expect(used.server.requests.map(({ raw }) => raw.length < 200)).toEqual([true]);
  });

  it('says what to fix', async () => {
    const failure = async (env) => (await check({ ...used.server.env, ...env })).message;
    expect(await check({})).toMatchObject({ status: 'unconfigured' });
    expect(await failure({ OPENAI_BASE_URL: '' })).toContain(
      'OPENAI_BASE_URL must name its server',
    );
    expect(await failure({ OPENAI_BASE_URL: used.server.url.slice(0, -3) })).toContain(
      'ends in /v1',
    );
    expect(await failure({ OPENAI_BASE_URL: `http://127.0.0.1:${await freePort()}` })).toContain(
      'ECONNREFUSED',
    );
    used.server.script = neverAnswers;
    expect(await failure({ DROVER_MODEL_TIMEOUT_S: '1' })).toContain('did not answer within 1 s');
  });
});
