import type { AgentRun } from '@drover/bus';
import { SetupError, type Config } from '@drover/config';
import { SECOND } from '@drover/fleet';
import type { Server } from './server';
import type { Tool } from './tool';

export interface Task {
  system: string;
  prompt: string;
  tools: readonly Tool[];
  /** The most tokens in any one request, and the most requests. */
  budget: number;
  steps: number;
  signal: AbortSignal;
}

export interface Conversation {
  /** The model's closing words. */
  text: string;
  /** Why it did not come to a proper end, or null. */
  failure: string | null;
  calls: AgentRun['tool_calls'];
  tokens: AgentRun['tokens'];
}

export interface Model {
  /** Never throws, and no tool is still running when it resolves. */
  converse(task: Task): Promise<Conversation>;
}

export type ModelConfig = Pick<
  Config,
  'DROVER_MODEL' | 'OPENAI_BASE_URL' | 'OPENAI_API_KEY' | 'DROVER_MODEL_TIMEOUT_S'
>;

/** Null if no model is configured. There is no default server, so none is contacted unasked. */
export function serverOf(config: ModelConfig): Server | null {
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
