import { call } from '../support/model';
import { AgentSim, BACKLOG, modelAt, useModel } from './harness';
import { behind, COST, PROVIDERS, type Provider } from './providers';

const used = useModel();
const providers = Object.entries<Provider>(PROVIDERS);
const { OpenAI, Gemini, DeepSeek, vLLM, Ollama } = PROVIDERS;

const lookAround = [call('get_demand'), call('list_offers')];
// The planner would take offers 1 and 2.
const rent = [call('launch_instance', { offer_id: 17, reason: 'The queue is long.' })];

async function runOn(provider: Provider, first = lookAround) {
  used.server.script = behind(provider, first, rent, 'I rented one.');
  const env = provider.params && { DROVER_MODEL_PARAMS: JSON.stringify(provider.params) };
  const sim = new AgentSim(await modelAt(used.server, env));
  sim.running(6);
  sim.demand(BACKLOG);
  const run = await sim.look();
  return { ...run, rented: sim.launched.map(({ offer_id }) => offer_id), alerts: sim.alerts };
}

const BY_MODEL = {
  failure: null,
  decided_by: 'model',
  rented: [17],
  alerts: [],
  tokens: { input: 3 * COST.input, output: 3 * COST.output },
};

describe('the model decides, and its tokens are counted,', () => {
  it.each(providers)('on %s', async (_, provider) => {
    expect(await runOn(provider)).toMatchObject(BY_MODEL);
  });

  it.each(['vLLM', 'llama.cpp'])('on %s after a call with broken arguments', async (name) => {
    const broken = call('launch_instance', '{"offer_id": 3, "reason": "The qu');
    expect(await runOn(PROVIDERS[name], [broken])).toMatchObject(BY_MODEL);
  });

  it('on DeepSeek when only one turn of thoughts fits into a request', async () => {
    const reasoning_content = 'The queue is long and growing. '.repeat(1200);
    const message = (content, tool_calls) => ({ content, reasoning_content, tool_calls });
    expect(await runOn({ ...DeepSeek, message })).toMatchObject(BY_MODEL);
    expect(used.server.requests.map(({ step }) => step)).toEqual([0, 1, 1]);
  });

  it.each(['', 'same'])('on Gemini when every call has the id "%s"', async (id) => {
    const run = await runOn({ ...Gemini, id: () => id });
    expect(run).toMatchObject(BY_MODEL);
    expect(run.tool_calls).toMatchObject([...lookAround, ...rent].map(({ name }) => ({ name })));
  });
});

describe("the planner decides, and the alert has the server's words,", () => {
  async function expectWords(provider: Provider, words: string) {
    expect(await runOn(provider)).toMatchObject({
      failure: expect.stringContaining(words),
      decided_by: 'planner',
      rented: [1, 2],
      alerts: [expect.stringContaining(words)],
    });
    expect(used.server.requests).toHaveLength(1);
  }

  it('on OpenAI without reasoning_effort', () =>
    expectWords({ ...OpenAI, params: undefined }, "set reasoning_effort to 'none'"));

  it.each([
    [
      'vLLM without a tool-call parser',
      vLLM,
      '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
    ],
    ['Ollama with a model that has no tools', Ollama, 'tiny:latest does not support tools'],
    ...providers.map(([name, one]) => [`${name} with too short a context`, one, one.tooLong]),
  ])('on %s', (_, provider: Provider, words: string) =>
    expectWords({ ...provider, refuses: () => [words] }, words),
  );
});
