import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new empty folder. Under jest it is removed when the run ends: see temp-root.js. */
export function tempDir(name = 'test'): string {
  return mkdtempSync(join(process.env.TEST_TEMP_ROOT ?? tmpdir(), `drover-${name}-`));
}

export function removeDir(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
