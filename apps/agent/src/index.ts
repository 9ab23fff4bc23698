import { startResponder, type Service } from '@drover/runtime';
import { loadModel } from './model/load';
import { AgentModule } from './service/agent.module';

export { checkSituation, type CheckResult } from './check/check';
export { reportOf, type CheckReport } from './check/report';
export { SITUATIONS } from './check/situations';
export { checkContext, checkModel } from './model/health';
export { loadModel } from './model/load';

/** Wakes on the thread and the demand feed, and acts through commands. */
export const agent: Service = {
  name: 'agent',
  // Loading LangChain stalls the process, which had better happen before it holds the lease.
  async prepare({ config }) {
    await loadModel(config);
  },
  start: (runtime) => startResponder(runtime, AgentModule),
};
