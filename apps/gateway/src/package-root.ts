import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const rootAbove = (folder: string): string =>
  existsSync(join(folder, 'package.json')) || dirname(folder) === folder
    ? folder
    : rootAbove(dirname(folder));

/** The same whether this file runs from dist/ or from its source. */
export const packagePath = (path: string): string => join(rootAbove(__dirname), path);

export const { version: VERSION } = JSON.parse(
  readFileSync(packagePath('package.json'), 'utf8'),
) as { version: string };
