import { readFileSync } from 'node:fs';
import { perMinute } from '@drover/backtest';
import { parseTrace } from '../../libs/backtest/src/trace/read';
import { sharedData } from './shared-data';

export const TRACES = [
  'nab-nyc-taxi',
  'nab-tweets-aapl',
  'philly-bursty',
  'philly-onoff',
  'philly-steady',
];

export const tracePath = (name: string) => sharedData(`traces/${name}.csv`);

/** Proofs in each minute, scaled to `meanRate` an hour. */
export function publicTrace(name: string, meanRate = 300): Float64Array {
  const { counts, bucket_min } = parseTrace(readFileSync(tracePath(name)));
  return perMinute(counts, bucket_min, meanRate);
}
