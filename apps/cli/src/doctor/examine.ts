import { messageOf } from '@drover/bus';
import {
  currentEnv,
  readGenerated,
  parseConfig,
  secretRedactor,
  type Config,
} from '@drover/config';
import { checkDispatch } from './dispatch';
import { checkDrover } from './drover';
import { checkLaunchSettings, checkWorkerEnv } from './launch';
import { checkNats } from './nats';
import { checkAgentModel, checkDemand, checkPublicUrl, checkVast } from './outside';
import { checkDatabase, checkDataFolder } from './storage';
import { failed, type Check, type Verdict } from './verdict';

/** Runs every check at once. None changes anything, and none contacts what is not configured. */
export async function examine(): Promise<Check[]> {
  let config: Config;
  try {
    config = parseConfig(currentEnv());
  } catch (error) {
    // Going on without a faulty variable would aim its check at the default instead.
    const fix = 'Correct it in the environment or in .env, and run this again.';
    return [{ name: 'environment', ...failed(messageOf(error), fix) }];
  }

  const { verdict, running } = await checkDrover(config);
  const database = checkDatabase(config);
  const settings = async () => running?.settings ?? (await database).settings;
  const checks: Record<string, () => Verdict | Promise<Verdict>> = {
    drover: () => verdict,
    data_folder: () => checkDataFolder(config),
    nats: () => checkNats(config),
    database: async () => (await database).verdict,
    public_url: () => checkPublicUrl(config, running),
    vast: () => checkVast(config, running),
    dispatcher: () => checkDispatch(config, running),
    curio: () => checkDemand(config, running),
    model: () => checkAgentModel(config),
    worker_env: async () => checkWorkerEnv(config, await settings()),
    settings: async () => checkLaunchSettings(await settings()),
  };

  const redact = secretRedactor({
    ...config,
    DROVER_ADMIN_TOKEN: readGenerated(config, 'DROVER_ADMIN_TOKEN'),
  });
  return Promise.all(
    Object.entries(checks).map(async ([name, check]) => {
      const found = await Promise.resolve()
        .then(check)
        .catch((error: unknown) => failed(messageOf(error), null));
      return { name, ...found, message: redact(found.message) };
    }),
  );
}
