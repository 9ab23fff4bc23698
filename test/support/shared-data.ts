import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeUnlessMissing, type Describe } from './skip';

const FOLDER = '../shared/data';

/** The path of a recording in ../shared/data, beside the checkout. */
export function sharedData(path: string): string {
  return resolve(__dirname, '../..', FOLDER, path);
}

export function readSharedJson(path: string) {
  return JSON.parse(readFileSync(sharedData(path), 'utf8'));
}

/**
 * `describe`, skipped with the reason when a recording is absent:
 * `describeWithData('vast/offers-h100.json')('recorded offers', () => { … })`.
 */
export function describeWithData(...paths: string[]): Describe {
  const missing = paths.filter((path) => !existsSync(sharedData(path)));
  return describeUnlessMissing(missing.map((path) => join(FOLDER, path)));
}
