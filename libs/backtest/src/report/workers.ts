import type { WorkerRecord } from '../model/worker';

/** A JSON object a line, in the order of launching: enough to score the run again. */
export const toWorkerLines = (workers: readonly WorkerRecord[]): string =>
  workers
    .map(({ kind, launched, ended, outbid }) => JSON.stringify({ kind, launched, ended, outbid }))
    .map((line) => `${line}\n`)
    .join('');
