import { basename } from 'node:path';
import { currentEnv, parseConfig } from '@drover/config';
import { readTrace, type TraceFormat } from '@drover/backtest';
import type { Trace } from '@drover/backtest';

export interface Source {
  source: string;
  trace: Trace;
}

export async function loadSource(
  path: string | undefined,
  options: TraceFormat & { fromCurio?: number },
): Promise<Source> {
  const { fromCurio: days } = options;
  if (path !== undefined && days === undefined) {
    return { source: basename(path), trace: await readTrace(path, options) };
  }
  if (path === undefined && days !== undefined) return fromCurio(days);
  throw new Error('Give either a trace file or --from-curio DAYS.');
}

async function fromCurio(days: number): Promise<Source> {
  const { DROVER_CURIO_URL: url, DROVER_CURIO_SCHEMA: schema } = parseConfig(currentEnv());
  if (!url)
    throw new Error("--from-curio needs DROVER_CURIO_URL, the address of Curio's database.");
  // It loads Nest, which replaying a file can do without.
  const { readArrivalHistory } = await import('@drover/demand');
  const { start, bucket_s, counts } = await readArrivalHistory({ url, schema, days });
  return {
    source: `Curio's last ${days} days`,
    trace: { start, bucket_min: bucket_s / 60, counts, gaps: [] },
  };
}
