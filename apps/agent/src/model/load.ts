import { messageOf } from '@drover/bus';
import { SetupError, type Config } from '@drover/config';
import { SECOND, formatSpan } from '@drover/fleet';
import type { Model } from './model';
import { complete, type Server } from './server';

type ModelConfig = Pick<
  Config,
  'DROVER_MODEL' | 'OPENAI_BASE_URL' | 'OPENAI_API_KEY' | 'DROVER_MODEL_TIMEOUT_S'
>;

/** Null if no model is configured. There is no default server, so none is contacted unasked. */
function serverOf(config: ModelConfig): Server | null {
  const { DROVER_MODEL: model, OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = config;
  if (model === undefined) return null;
  if (url === undefined) {
    throw new SetupError(
      'DROVER_MODEL is set, so OPENAI_BASE_URL must name its server, such as ' +
        'http://127.0.0.1:8000/v1 or https://api.openai.com/v1.',
    );
  }
  return { model, url, key, timeout_ms: config.DROVER_MODEL_TIMEOUT_S * SECOND };
}

/** LangChain is large, so it is loaded only for a configured model. */
export async function loadModel(config: ModelConfig): Promise<Model | null> {
  const server = serverOf(config);
  if (!server) return null;
  const { LangChainModel } = await import('./langchain.js');
  return new LangChainModel(server);
}

interface ModelHealth {
  status: 'ok' | 'unconfigured' | 'failed';
  /** What was found and, after a failure, what to fix. */
  message: string;
}

const CHECK_TIMEOUT_MS = 20 * SECOND;

/** One tiny request, without LangChain. `drover agent check` is the thorough test. */
export async function checkModel(config: ModelConfig): Promise<ModelHealth> {
  const timeoutMs = Math.min(CHECK_TIMEOUT_MS, config.DROVER_MODEL_TIMEOUT_S * SECOND);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const server = serverOf(config);
    if (!server) {
      return {
        status: 'unconfigured',
        message: 'DROVER_MODEL is not set, so the planner decides.',
      };
    }
    const messages = [{ role: 'user', content: 'Answer with the one word: ready' }];
    await complete(server, JSON.stringify({ model: server.model, messages }), signal);
    return { status: 'ok', message: `${server.model} answers at ${new URL(server.url).host}.` };
  } catch (error) {
    const late = `The model did not answer within ${formatSpan(timeoutMs)}. Check OPENAI_BASE_URL.`;
    return { status: 'failed', message: signal.aborted ? late : messageOf(error) };
  }
}
