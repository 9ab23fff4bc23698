import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../libs/runtime/src/local/programs';
import { describeUnlessMissing, type Describe } from './skip';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const OTHER_NAMES: Record<string, string[]> = {
  chromium: ['chromium-browser', 'google-chrome'],
};

function locate(program: string): string | undefined {
  // Debian keeps these servers off an ordinary user's PATH.
  const postgres = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = ['/usr/sbin', ...postgres.map((major) => join(DEBIAN_POSTGRES, major, 'bin'))];
  const names = [program, ...(OTHER_NAMES[program] ?? [])];
  return names.map((name) => findProgram(name, folders)).find(Boolean);
}

export function programPath(program: string): string {
  const path = locate(program);
  if (!path) throw new Error(`${program} is not installed.`);
  return path;
}

/**
 * `describe`, skipped with the reason when a program is not installed:
 * `describeWith('nats-server', 'postgres')('the projector', () => { … })`.
 */
export function describeWith(...programs: string[]): Describe {
  return describeUnlessMissing(programs.filter((program) => !locate(program)));
}
