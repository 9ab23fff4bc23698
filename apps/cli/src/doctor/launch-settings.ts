import { readEnvFile, type Config } from '@drover/config';
import { DEFAULT_SETTINGS, onstartOf, usd, type Settings } from '@drover/fleet';
import { FOR_WORKER_SH, workerEnvOf } from '@drover/provisioner';
import { notConfigured, ok, warning, type CheckResult } from './result';

const PROVER = 'WORKER_PROVER_CMD';

export function checkWorkerEnv(config: Config, settings: Settings | null): CheckResult {
  const path = config.DROVER_WORKER_ENV_FILE;
  // Throws what would keep the provisioner from starting.
  workerEnvOf(config);
  const names = path === undefined ? [] : Object.keys(readEnvFile(path));
  const isCustom = settings?.worker_mode === 'custom';
  if (isCustom && onstartOf(settings) === DEFAULT_SETTINGS.onstart && !names.includes(PROVER)) {
    return warning(
      `A custom worker will not start without ${PROVER}, and would be paid for until its deadline.`,
      'Unless the image sets it, put it in the file that DROVER_WORKER_ENV_FILE names.',
    );
  }
  if (path === undefined) {
    return notConfigured(
      'Launched workers get no variables of yours.',
      isCustom ? 'If the image needs some, set DROVER_WORKER_ENV_FILE.' : null,
    );
  }
  if (isCustom) return ok(`${path} can be given to workers.`);
  const withheld = names.filter((name) => !FOR_WORKER_SH.includes(name));
  const fix = 'If your workers find their own work, run `drover config worker_mode=custom`.';
  if (withheld.length > 0) {
    const found = `Of ${path}, rentals do not get ${withheld.join(', ')}, which worker.sh does not read.`;
    return warning(found, `Remove them. ${fix}`);
  }
  return names.includes(PROVER)
    ? warning(`${path} sets ${PROVER}, which must then run a cuzk daemon.`, fix)
    : ok(`${path} can be given to workers.`);
}

export function checkLaunchSettings(settings: Settings | null): CheckResult {
  if (!settings)
    return warning('The settings cannot be read.', 'Run this again while Drover is running.');
  const { image, max_dph, max_daily_usd, max_instances, target_proofs_hr, min_proofs_hr, mode } =
    settings;
  const lacking = Object.entries({
    'image=IMAGE': image === null,
    'max_dph=DOLLARS': max_dph === 0,
    'max_daily_usd=DOLLARS': max_daily_usd === 0,
    'max_monthly_usd=DOLLARS': settings.max_monthly_usd === 0,
    'max_instances=COUNT': max_instances === 0,
  }).flatMap(([words, lacks]) => (lacks ? words : []));
  if (lacking.length > 0) {
    return notConfigured(
      'Every launch would be refused.',
      `Run \`drover config ${lacking.join(' ')}\`.`,
    );
  }
  const found = `${image ?? ''} may be launched, up to ${usd(max_dph)}/h. The mode is ${mode}.`;
  return target_proofs_hr === 0 && min_proofs_hr === 0
    ? warning(`${found} The agent has no target.`, 'Run `drover config target_proofs_hr=RATE`.')
    : ok(found);
}
