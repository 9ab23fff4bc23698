import { messageOf } from '@drover/bus';
import {
  currentEnv,
  parseConfig,
  readGenerated,
  secretRedactor,
  type Config,
} from '@drover/config';
import { checkAgentModel, checkDemand, checkPublicUrl } from './external-services';
import { checkLaunchSettings, checkWorkerEnv } from './launch-settings';
import { failed, type Check, type CheckResult } from './result';
import { checkDispatch, checkDrover, checkObjective } from './running-drover';
import { checkDatabase, checkDataFolder, checkNats } from './storage';
import { checkVast } from './vast';

/** Runs every check at once. None changes anything, and none contacts what is not configured. */
export async function runChecks(): Promise<Check[]> {
  let config: Config;
  try {
    config = parseConfig(currentEnv());
  } catch (error) {
    // Going on without a faulty variable would aim its check at the default instead.
    const fix = 'Correct it in the environment or in .env, and run this again.';
    return [{ name: 'environment', ...failed(messageOf(error), fix) }];
  }

  const { result, running } = await checkDrover(config);
  const database = checkDatabase(config);
  const settings = async () => running?.settings ?? (await database).settings;
  const checks: Record<string, () => CheckResult | Promise<CheckResult>> = {
    drover: () => result,
    data_folder: () => checkDataFolder(config),
    nats: () => checkNats(config),
    database: async () => (await database).result,
    public_url: () => checkPublicUrl(config, running),
    vast: () => checkVast(config, running),
    dispatcher: () => checkDispatch(config, running),
    curio: () => checkDemand(config, running),
    model: () => checkAgentModel(config),
    worker_env: async () => checkWorkerEnv(config, await settings()),
    settings: async () => checkLaunchSettings(await settings()),
    objective: () => checkObjective(config, running),
  };

  const redact = secretRedactor({
    ...config,
    DROVER_ADMIN_TOKEN: readGenerated(config, 'DROVER_ADMIN_TOKEN'),
  });
  return Promise.all(
    Object.entries(checks).map(async ([name, check]) => {
      const found = await Promise.resolve()
        .then(check)
        .catch((error: unknown) => failed(messageOf(error)));
      return { name, ...found, message: redact(found.message) };
    }),
  );
}
