import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** A folder for each release, with what `record.ts` wrote at that release. */
export const RELEASES = readdirSync(__dirname).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

export const fileOf = (release: string, name: string) => join(__dirname, release, `${name}.gz`);

export const unpacked = (release: string, name: string) =>
  gunzipSync(readFileSync(fileOf(release, name)));
