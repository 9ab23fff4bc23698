import { ApiError, type SetupStep } from '@drover/api';
import { messageOf } from '@drover/bus';
import type { Config } from '@drover/config';
import type { Settings } from '@drover/fleet';
import { connect } from '../operate/connect';
import { failed, ok, warning, type Verdict } from './verdict';

/** What a running Drover says of itself. Its environment need not be this shell's. */
export interface Running {
  settings: Settings;
  has(step: SetupStep['key']): boolean;
}

export async function checkDrover(
  config: Config,
): Promise<{ verdict: Verdict; running: Running | null }> {
  const { api, explain } = connect(config);
  try {
    const { role, version } = await api.whoami();
    const [settings, { frozen, setup }] = await Promise.all([api.config(), api.overview()]);
    const has = (step: SetupStep['key']) => setup.some(({ key, done }) => key === step && done);
    const verdict = frozen
      ? failed(
          `The fleet is frozen: ${frozen}.`,
          'Check `drover status`, then run `drover confirm`.',
        )
      : ok(`Drover ${version} is running, and takes the ${role} token.`);
    return { verdict, running: { settings, has } };
  } catch (error) {
    const isStopped = error instanceof ApiError && error.status === 0;
    return {
      verdict: (isStopped ? warning : failed)(messageOf(explain(error)), null),
      running: null,
    };
  }
}
