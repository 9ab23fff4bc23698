import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/** The program's path: on PATH, else where set-up puts programs, else in one of `alsoIn`. */
export function findProgram(name: string, alsoIn: string[] = []): string | undefined {
  const onPath = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...onPath, join(projectRoot(), '.tools', 'bin'), ...alsoIn]
    .map((folder) => join(folder, name))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

// This file runs from the sources under jest and from dist otherwise, so its depth varies.
function projectRoot(folder = __dirname): string {
  const isRoot = existsSync(join(folder, 'package.json')) || folder === dirname(folder);
  return isRoot ? folder : projectRoot(dirname(folder));
}
