import type { SetupStep } from '@drover/api';
import type { LaunchSetup } from '@drover/bus';
import { HOW_TO_ATTACH, type Demand, type Settings } from '@drover/fleet';

/** What a new install needs before the agent can rent. Only the provisioner knows the first two. */
export function setupSteps(
  settings: Settings,
  launch: LaunchSetup | null,
  demand: Demand | null,
  attached: boolean,
  isKeyRejected: boolean,
): SetupStep[] {
  const ofProvisioner: SetupStep[] = [
    {
      key: 'api_key',
      done: launch?.api_key === true && !isKeyRejected,
      what: 'A vast.ai API key',
      how: `${isKeyRejected ? 'vast.ai rejects the present key. ' : ''}Set VAST_API_KEY, and restart Drover.`,
    },
    {
      key: 'public_url',
      done: launch?.public_url === true,
      what: 'An address that workers can reach',
      how: "Set DROVER_PUBLIC_URL to the workers' port as rented machines see it, and restart.",
    },
  ];
  const curio: SetupStep = {
    key: 'curio',
    done: attached,
    what: 'A first call from Curio',
    how: HOW_TO_ATTACH,
  };
  const awaitsCurio = settings.worker_mode === 'dispatch' && demand?.source !== 'push';
  return [
    ...(launch ? ofProvisioner : []),
    {
      key: 'image',
      done: settings.image !== null,
      what: "The workers' Docker image",
      how: 'Change the setting image.',
    },
    {
      key: 'budget',
      done: settings.max_dph > 0,
      what: 'A budget',
      how: 'Change the setting max_dph to the most dollars per hour that Drover may spend.',
    },
    {
      key: 'target',
      done: settings.target_proofs_hr > 0 || settings.min_proofs_hr > 0,
      what: 'A target capacity',
      how: 'Change the setting target_proofs_hr to what the agent may build up to.',
    },
    ...(awaitsCurio ? [curio] : []),
    {
      key: 'demand',
      done: demand !== null,
      what: 'A source of demand',
      how: "Curio's calls are one. DROVER_CURIO_URL, its database, also shows what is coming. Another queue can POST /api/demand.",
    },
    {
      key: 'mode',
      done: settings.mode !== 'observe',
      what: 'Permission for the agent to act',
      how: 'Change the setting mode to approve or auto.',
    },
  ];
}
