import type { Config } from '@drover/config';
import type { Model } from './model';
import { serverOf } from './server';

/** LangChain is large, so it is loaded only for a configured model. */
export async function loadModel(config: Config): Promise<Model | null> {
  const server = serverOf(config);
  if (!server) return null;
  const { LangChainModel } = await import('./langchain.js');
  return new LangChainModel(server);
}
