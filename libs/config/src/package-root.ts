import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A path in Drover's own package, such as that of `infra/worker/worker.sh`. */
export const inPackage = (...path: string[]): string => join(packageRoot(__dirname), ...path);

// This file runs from the sources under jest and from dist otherwise, so its depth varies.
function packageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'package.json')) || folder === dirname(folder);
  return isRoot ? folder : packageRoot(dirname(folder));
}

export const packageVersion = (): string =>
  (JSON.parse(readFileSync(inPackage('package.json'), 'utf8')) as { version: string }).version;
