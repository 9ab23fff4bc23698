import { existsSync, readFileSync } from 'node:fs';
import { decode } from 'whatwg-encoding';
import type { z } from 'zod';
import { parseEnvFile, type EnvEntry, type Lookup } from './env-file';
import { Environment } from './environment';

/** The environment, parsed once. Fields keep the names that users know them by. */
export type Config = z.output<typeof Environment>;
export type Env = Readonly<Record<string, string | undefined>>;

/** Something that the user must put right. It is shown as one line, with no stack. */
export class SetupError extends Error {}

export function parseConfig(env: Env): Config {
  // Compose and Kubernetes pass a variable that is not set as an empty one.
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim()] as const);
  const parsed = Environment.safeParse(Object.fromEntries(given.filter(([, value]) => value)));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.')} ${message}`);
  throw new SetupError(`${problems.join('; ')}.`);
}

/**
 * The process's environment, over that of `.env` in the working folder. A value there that cannot
 * be read stops only those that need it: by default, any variable of Drover's or a broken line.
 */
export function currentEnv(needed?: readonly string[], path = '.env'): Env {
  const entries = existsSync(path) ? entriesOf(path, (name) => process.env[name]) : [];
  const names = (needed ?? Object.keys(Environment.shape)).filter((name) => !(name in process.env));
  const matters = (name: string | null) => (name === null ? !needed : names.includes(name));
  const kept = entries.filter((entry) => 'value' in entry || matters(entry.name));
  return { ...valuesOf(kept, path), ...process.env };
}

/** For workers' variables, in which a $ is for their own shell. */
export const readEnvFile = (path: string): Record<string, string> =>
  valuesOf(entriesOf(path), path);

function entriesOf(path: string, lookup?: Lookup): EnvEntry[] {
  try {
    return parseEnvFile(decode(readFileSync(path), 'UTF-8'), lookup);
  } catch (error) {
    throw new SetupError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}

const valuesOf = (entries: EnvEntry[], path: string): Record<string, string> =>
  Object.fromEntries(
    entries.map((entry) => {
      if ('problem' in entry) throw new SetupError(`Cannot read ${path}: ${entry.problem}.`);
      return [entry.name, entry.value];
    }),
  );

export function required<Name extends keyof Config>(
  config: Config,
  name: Name,
): NonNullable<Config[Name]> {
  const value = config[name];
  if (value === undefined) throw new SetupError(`${name} is not set, and this service needs it.`);
  return value;
}
