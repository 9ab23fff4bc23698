import { readFile, writeFile } from 'node:fs/promises';
import { GENERATED, regenerate } from './reference';

async function main(): Promise<void> {
  for (const page of Object.keys(GENERATED)) {
    await writeFile(page, await regenerate(page, await readFile(page, 'utf8')));
  }
}

void main();
