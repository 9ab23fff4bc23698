import { ApiError, span, type DispatcherView, type SetupStep } from '@drover/api';
import { messageOf } from '@drover/bus';
import { endpointText, proofEndpoint, type Config } from '@drover/config';
import { CuzkClient } from '@drover/cuzk';
import { HOW_TO_ATTACH, type Settings } from '@drover/fleet';
import { connect } from '../client/connect';
import { failed, notConfigured, ok, TIMEOUT_MS, warning, type CheckResult } from './result';

/** What a running Drover says of itself. Its environment need not be this shell's. */
export interface DroverState {
  settings: Settings;
  has(step: SetupStep['key']): boolean;
}

export async function checkDrover(
  config: Config,
): Promise<{ result: CheckResult; running: DroverState | null }> {
  const { api, explain } = connect(config);
  try {
    const { role, version } = await api.whoami();
    const [settings, { frozen, setup }] = await Promise.all([api.config(), api.overview()]);
    const has = (step: SetupStep['key']) => setup.some(({ key, done }) => key === step && done);
    const result = frozen
      ? failed(
          `The fleet is frozen: ${frozen}.`,
          'Run `drover alerts`, which says what ends this freeze.',
        )
      : ok(`Drover ${version} is running, and takes the ${role} token.`);
    return { result, running: { settings, has } };
  } catch (error) {
    const isStopped = error instanceof ApiError && error.status === 0;
    return { result: (isStopped ? warning : failed)(messageOf(explain(error))), running: null };
  }
}

export async function checkObjective(
  config: Config,
  running: DroverState | null,
): Promise<CheckResult> {
  if (!running)
    return warning('The objective cannot be checked.', 'Run this again while Drover is running.');
  const { unmet } = await connect(config).api.objective();
  if (!unmet)
    return ok(
      `Nothing is known to keep proofs from starting within ${span(running.settings.wait_slo_s)}.`,
    );
  const words = Object.entries(unmet.floor.settings).map(([key, value]) => `${key}=${value}`);
  return warning(
    `${unmet.cause} ${unmet.remedy}`,
    `Run \`drover config ${words.join(' ')}\`, or allow a longer wait_slo_s.`,
  );
}

/** Follows a job's way: from Curio's address to the dispatcher, and from there to the gateway. */
export async function checkDispatch(
  config: Config,
  running: DroverState | null,
): Promise<CheckResult> {
  if (!running)
    return warning('The dispatcher cannot be asked.', 'Run this again while Drover is running.');
  if (running.settings.worker_mode === 'custom') {
    return notConfigured('worker_mode is custom, so rentals get no jobs from Drover.');
  }
  const { api } = connect(config);
  let view: DispatcherView;
  try {
    view = await api.dispatcher();
  } catch (error) {
    const fix = 'Run the dispatcher, and let the gateways reach its DROVER_DISPATCHER_LISTEN.';
    return failed(`Workers would get no jobs: ${messageOf(error)}`, fix);
  }
  if (view.proof_listen === null) {
    return failed(
      'The dispatcher has no address for Curio.',
      'Set DROVER_PROOF_LISTEN, and restart.',
    );
  }

  const address = endpointText(proofEndpoint(config));
  const problem = await statusProblem(config);
  if (problem && (config.DROVER_PROOF_LISTEN ?? address === view.proof_listen)) {
    return failed(
      `${address} does not answer as Curio would call it (${problem}).`,
      'Check DROVER_PROOF_LISTEN.',
    );
  }
  const found = problem
    ? `The dispatcher listens at ${view.proof_listen}, which this shell has not tried.`
    : `The dispatcher answers at ${address}.`;
  if (view.attached) return ok(`${found} Curio has called it.`);
  return warning(`${found} Curio has not called yet, so its queue rents nothing.`, HOW_TO_ATTACH);
}

async function statusProblem(config: Config): Promise<string | null> {
  const client = new CuzkClient(proofEndpoint(config));
  return client
    .status(AbortSignal.timeout(TIMEOUT_MS))
    .then(() => null, messageOf)
    .finally(() => client.close());
}
