import { readEnvFile, secretRedactor, withoutUrlSecrets, type Config } from '@drover/config';
import { existsSync } from 'node:fs';

/**
 * Hides credentials in what a worker says, which reaches viewers and the model. worker.sh has
 * hidden its variables already; the file is for a worker that is another program.
 */
export function logRedactor(config: Config): (text: string, uuid: string) => string {
  const { DROVER_WORKER_ENV_FILE: path } = config;
  const variables = path !== undefined && existsSync(path) ? readEnvFile(path) : {};
  const redact = secretRedactor(config, Object.values(variables));
  return (text, uuid) =>
    withoutUrlSecrets(redact(text).replace(new RegExp(`${uuid}\\.[\\w-]{43}`, 'g'), '[secret]'));
}
