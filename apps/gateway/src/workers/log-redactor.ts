import { readEnvFile, secretRedactor, type Config } from '@drover/config';
import { existsSync } from 'node:fs';

/** An error that names one of these is of no use without it. */
const HARMLESS = /^WORKER_|(HOSTS?|PORT|NAME|USER|DIR|PATH)$/;
const URL_PASSWORD = /(\/\/[^\s:@/]{0,64}:)[^\s@/]{1,256}@/g;

/**
 * Hides the credentials that a worker was given and may print. Its logs reach viewers and the
 * model, and a diagnosis quotes them in an event, which is kept for ever.
 */
export function logRedactor(config: Config): (text: string, uuid: string) => string {
  const { DROVER_WORKER_ENV_FILE: path } = config;
  // Where each service runs by itself, the file may be the provisioner's alone.
  const variables = path !== undefined && existsSync(path) ? readEnvFile(path) : {};
  const given = Object.entries(variables).filter(([name]) => !HARMLESS.test(name));
  const values = given.map(([, value]) => value);
  const redact = secretRedactor(config, values);
  return (text, uuid) =>
    redact(text)
      .replace(new RegExp(`${uuid}\\.[\\w-]{43}`, 'g'), '[secret]')
      .replace(URL_PASSWORD, '$1[secret]@');
}
