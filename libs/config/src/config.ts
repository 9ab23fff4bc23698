import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import type { z } from 'zod';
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

/** The process's environment, over that of `.env` in the working folder. */
export const currentEnv = (): Env => ({
  ...(existsSync('.env') ? readEnvFile('.env') : {}),
  ...process.env,
});

export function readEnvFile(path: string): Record<string, string> {
  try {
    const bytes = readFileSync(path);
    // PowerShell's `>` writes UTF-16.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
    const lines = new TextDecoder(encoding).decode(bytes).split(/\r\n?|\n/);
    // Node's parser takes indentation, or a line of nothing but spaces, for part of the next name.
    return parseEnv(lines.map((line) => line.trimStart()).join('\n')) as Record<string, string>;
  } catch (error) {
    throw new SetupError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}

export function required<Name extends keyof Config>(
  config: Config,
  name: Name,
): NonNullable<Config[Name]> {
  const value = config[name];
  if (value === undefined) throw new SetupError(`${name} is not set, and this service needs it.`);
  return value;
}
