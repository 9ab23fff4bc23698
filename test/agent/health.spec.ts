import { checkContext, checkModel } from '@drover/agent';
import { parseConfig } from '@drover/config';
import { inTurn, neverAnswers, type Script } from '../support/model';
import { freePort } from '../support/ports';
import { useModel } from './harness';
import { behind, PROVIDERS } from './providers';

const used = useModel();
const config = (env = {}) => parseConfig({ ...used.server.env, ...env });

describe('the quick check for drover doctor', () => {
  const failure = async (env?) => (await checkModel(config(env))).message;

  it('makes one small request', async () => {
    expect(await checkModel(config())).toMatchObject({ status: 'ok' });
    expect(used.server.requests.map(({ raw }) => raw.length < 400)).toEqual([true]);
  });

  it('says what to fix', async () => {
    expect(await checkModel(parseConfig({}))).toMatchObject({ status: 'unconfigured' });
    expect(await failure({ OPENAI_BASE_URL: '' })).toContain('must name its server');
    expect(await failure({ OPENAI_BASE_URL: used.server.url.slice(0, -3) })).toContain(
      'ends in /v1',
    );
    expect(await failure({ OPENAI_BASE_URL: `http://127.0.0.1:${await freePort()}` })).toContain(
      'ECONNREFUSED',
    );
    used.server.script = neverAnswers;
    expect(await failure({ DROVER_MODEL_TIMEOUT_S: '1' })).toContain('did not answer within 1 s');
  });

  it('finds a server that refuses only requests with tools', async () => {
    const refusing = behind(PROVIDERS.OpenAI, 'ready');
    used.server.script = (request) => (request.body.tools ? refusing(request) : 'ready');
    expect(await failure()).toContain('Set reasoning_effort in DROVER_MODEL_PARAMS');
    const DROVER_MODEL_PARAMS = '{"reasoning_effort": "none"}';
    expect(await checkModel(config({ DROVER_MODEL_PARAMS }))).toMatchObject({ status: 'ok' });
  });
});

describe('DROVER_MODEL_PARAMS', () => {
  it('reaches the server as it was written', async () => {
    const params = { max_tokens: 300, chat_template_kwargs: { enable_thinking: false } };
    await checkModel(config({ DROVER_MODEL_PARAMS: JSON.stringify(params) }));
    expect(used.server.requests[0].body).toMatchObject(params);
  });

  it.each([
    ['{temperature:0}', 'single quotes'],
    ['temperature=0', 'JSON object'],
    ['[0]', 'JSON object'],
    ['null', 'JSON object'],
    ['{"stream": true}', 'must not set'],
  ])('refuses %s', (DROVER_MODEL_PARAMS, cause) => {
    expect(() => config({ DROVER_MODEL_PARAMS })).toThrow(new RegExp(`MODEL_PARAMS.*${cause}`));
  });
});

describe("the check of a server's context", () => {
  /** `read` gives the tokens that it reports for so many. */
  const reporting =
    (read: (tokens: number) => number | undefined): Script =>
    ({ raw }) => {
      const usage = { prompt_tokens: read(Math.round(raw.length / 2)), completion_tokens: 1 };
      const choices = [{ message: { content: 'ready' } }];
      return { status: 200, body: JSON.stringify({ choices, usage }) };
    };
  const refusing = (status: number, message: string) =>
    inTurn({ status, body: JSON.stringify({ error: { message } }) });

  it.each([
    ['reads it all', reporting((tokens) => tokens), 'ok', 'reads all'],
    ['has larger tokens', reporting((tokens) => tokens >> 2), 'ok', 'reads all'],
    ['cuts at its context', reporting((all) => Math.min(all, 4096)), 'failed', 'OLLAMA_CONTEXT'],
    ['cuts to half of it', reporting((all) => (all > 4096 ? 2050 : all)), 'failed', 'to 2050'],
    ['refuses it', refusing(400, PROVIDERS['llama.cpp'].tooLong), 'failed', '--ctx-size'],
    ['reports no usage', reporting(() => undefined), 'unknown', 'no usage'],
    ['is busy', refusing(503, 'Loading'), 'unknown', 'Loading'],
  ])('on a server that %s', async (_, script, status, words) => {
    used.server.script = script;
    const message = expect.stringContaining(words);
    expect(await checkContext(config(), 24_000)).toEqual({ status, message });
  });

  it('passes a small context once context_tokens fits it', async () => {
    used.server.script = reporting((all) => Math.min(all, 4096));
    expect(await checkContext(config(), 4000)).toMatchObject({ status: 'ok' });
  });
});
