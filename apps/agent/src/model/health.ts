import { messageOf } from '@drover/bus';
import type { Config } from '@drover/config';
import { formatSpan, SECOND } from '@drover/fleet';
import { tokensIn } from '../prompt/tokens';
import { complete, serverOf, ServerFailure, type Server } from './server';
import { defineTool, specOf } from './tool';

interface Health<Status> {
  status: 'ok' | 'failed' | Status;
  /** What was found and, after a failure, what to fix. */
  message: string;
}

const UNCONFIGURED = 'DROVER_MODEL is not set, so the planner decides.';

/** Some servers refuse only the requests that have tools. */
const TOOLS = [specOf(defineTool('wait', 'Do nothing.', {}, () => Promise.resolve('')))];

function greet(server: Server, preface: string, signal: AbortSignal) {
  const messages = [{ role: 'user', content: `${preface}Answer with the one word: ready` }];
  return complete(server, { tools: TOOLS, messages }, signal);
}

/** One tiny request, without LangChain. `drover agent check` is the thorough test. */
export async function checkModel(
  config: Config,
  patienceMs = 20 * SECOND,
): Promise<Health<'unconfigured'>> {
  const timeoutMs = Math.min(patienceMs, config.DROVER_MODEL_TIMEOUT_S * SECOND);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const server = serverOf(config);
    if (!server) return { status: 'unconfigured', message: UNCONFIGURED };
    await greet(server, '', signal);
    return { status: 'ok', message: `${server.model} answers at ${new URL(server.url).host}.` };
  } catch (error) {
    const late = `The model did not answer within ${formatSpan(timeoutMs)}. Check OPENAI_BASE_URL, and that the model is loaded.`;
    return { status: 'failed', message: signal.aborted ? late : messageOf(error) };
  }
}

/** As dense in tokens as a list of workers is. */
const FILLER = '5f0c91d2-7be4 running 3 h 20 min, machine 41872, 1x RTX 5090, $0.45/h\n';
const SHORTER_BY = 0.1;

const mendFor = (tokens: number): string =>
  `Give the server a context of ${tokens} or more (Ollama: OLLAMA_CONTEXT_LENGTH, llama.cpp: ` +
  '--ctx-size, vLLM: --max-model-len), or lower context_tokens to what it has.';

/**
 * Whether the server reads a whole prompt of `context_tokens`. One that cuts prompts in silence
 * reports no more tokens for it than for a shorter one, whatever its tokenizer.
 */
export async function checkContext(config: Config, tokens: number): Promise<Health<'unknown'>> {
  const server = serverOf(config);
  if (!server) return { status: 'unknown', message: UNCONFIGURED };
  const signal = AbortSignal.timeout(server.timeout_ms);
  const lines = tokens / tokensIn(FILLER);
  const read = async (share: number) =>
    (await greet(server, FILLER.repeat(lines * share), signal)).usage?.input;
  const size = `a prompt of ${tokens} tokens (context_tokens)`;
  const unknown = (cause: string) =>
    ({
      status: 'unknown',
      message: `Whether the server cuts ${size} is unknown: ${cause}`,
    }) as const;
  try {
    const [whole, shorter] = [await read(1), await read(1 - SHORTER_BY)];
    if (!whole || !shorter) return unknown('it reports no usage.');
    if (shorter < whole * (1 - SHORTER_BY / 2)) {
      return { status: 'ok', message: `The server reads all of ${size}, and counts ${whole}.` };
    }
    const message = `The server cuts ${size} to ${whole} in silence. ${mendFor(tokens)}`;
    return { status: 'failed', message };
  } catch (error) {
    if (signal.aborted) return unknown('it took longer than DROVER_MODEL_TIMEOUT_S.');
    if (error instanceof ServerFailure && error.retryAfterMs !== undefined) {
      return unknown(error.message);
    }
    const message = `The server refuses ${size}. ${mendFor(tokens)} ${messageOf(error)}`;
    return { status: 'failed', message };
  }
}
