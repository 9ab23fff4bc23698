import { startResponder, type Service } from '@drover/runtime';
import { loadModel } from './model/model';
import { AgentModule } from './service/agent.module';

export { dossierOf } from './diagnosis/dossier';
export { consult } from './diagnosis/sub-agent';
export { checkModel, type ModelHealth } from './model/check';
export { loadModel, type Model } from './model/model';
export { NOT_RUN } from './model/tool-runner';
export type * from './ports';
export { Agent } from './run/agent';
export { Inbox } from './waking/inbox';

/** Wakes on the thread and the demand feed, and acts through commands. */
export const agent: Service = {
  name: 'agent',
  // Loading LangChain stalls the process, which had better happen before it holds the lease.
  async prepare({ config }) {
    await loadModel(config);
  },
  start: (runtime) => startResponder(runtime, AgentModule),
};
