import type { Config } from '@drover/config';
import type { Settings } from '@drover/fleet';
import { workerEnvOf } from '@drover/provisioner';
import { dollars } from '../terminal/format';
import { notConfigured, ok, warning, type Verdict } from './verdict';

export function checkWorkerEnv(config: Config): Verdict {
  const path = config.DROVER_WORKER_ENV_FILE;
  if (path === undefined) {
    return notConfigured(
      'Launched workers get no variables of yours.',
      "If the image needs some, such as Curio's credentials, set DROVER_WORKER_ENV_FILE.",
    );
  }
  // Throws what would keep the provisioner from starting.
  workerEnvOf({ ...config, DROVER_SECRET: config.DROVER_SECRET ?? 'not generated yet' });
  return ok(`${path} can be given to workers.`);
}

export function checkLaunchSettings(settings: Settings | null): Verdict {
  if (!settings)
    return warning('The settings cannot be read.', 'Run this again while Drover is running.');
  const { image, max_dph, max_daily_usd, max_instances, target_proofs_hr, min_proofs_hr, mode } =
    settings;
  const lacking = Object.entries({
    'image=IMAGE': image === null,
    'max_dph=DOLLARS': max_dph === 0,
    'max_daily_usd=DOLLARS': max_daily_usd === 0,
    'max_instances=COUNT': max_instances === 0,
  }).flatMap(([words, lacks]) => (lacks ? words : []));
  if (lacking.length > 0) {
    return notConfigured(
      'Every launch would be refused.',
      `Run \`drover config ${lacking.join(' ')}\`.`,
    );
  }
  const found = `${image ?? ''} may be launched, up to ${dollars(max_dph)}/h. The mode is ${mode}.`;
  return target_proofs_hr === 0 && min_proofs_hr === 0
    ? warning(`${found} The agent has no target.`, 'Run `drover config target_proofs_hr=RATE`.')
    : ok(found);
}
