import type { DispatcherView } from '@drover/api';
import { messageOf } from '@drover/bus';
import { endpointText, proofEndpoint, type Config } from '@drover/config';
import { CuzkClient } from '@drover/cuzk';
import { HOW_TO_ATTACH } from '@drover/fleet';
import { connect } from '../operate/connect';
import type { Running } from './drover';
import { failed, notConfigured, ok, PATIENCE_MS, warning, type Verdict } from './verdict';

/** Follows a job's way: from Curio's address to the dispatcher, and from there to the gateway. */
export async function checkDispatch(config: Config, running: Running | null): Promise<Verdict> {
  if (!running)
    return warning('The dispatcher cannot be asked.', 'Run this again while Drover is running.');
  if (running.settings.worker_mode === 'custom') {
    return notConfigured('worker_mode is custom, so rentals get no jobs from Drover.', null);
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
    .status(AbortSignal.timeout(PATIENCE_MS))
    .then(() => null, messageOf)
    .finally(() => client.close());
}
