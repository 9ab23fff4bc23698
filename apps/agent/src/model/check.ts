import { messageOf } from '@drover/bus';
import { SECOND, spoken } from '@drover/fleet';
import { serverOf, type ModelConfig } from './model';
import { complete } from './server';

export interface ModelHealth {
  status: 'ok' | 'unconfigured' | 'failed';
  /** What was found and, after a failure, what to fix. */
  message: string;
}

const PATIENCE_MS = 20 * SECOND;

/** One tiny request, without LangChain. `drover agent check` is the thorough test. */
export async function checkModel(config: ModelConfig): Promise<ModelHealth> {
  const patience = Math.min(PATIENCE_MS, config.DROVER_MODEL_TIMEOUT_S * SECOND);
  const signal = AbortSignal.timeout(patience);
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
    const late = `The model did not answer within ${spoken(patience)}. Check OPENAI_BASE_URL.`;
    return { status: 'failed', message: signal.aborted ? late : messageOf(error) };
  }
}
