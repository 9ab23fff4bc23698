import type { Machine } from '../market/machine';

export type LogSource = 'setup' | 'benchmark' | 'cuzk' | 'kernel';
export type Log = (source: LogSource, line: string) => void;

export const FETCH_LINE = 'fetching v28-stacked-proof-of-replication-32GiB.params (44 GiB)';

export const bootLine = ({ num_gpus, gpu_name, driver_version, cpu_ram }: Machine): string =>
  `found ${num_gpus} x ${gpu_name}, driver ${driver_version ?? 'unknown'}, ` +
  `${Math.round((cpu_ram ?? 0) / 1024)} GiB of memory`;

export const benchLine = (rate: number): string =>
  `porep benchmark: ${(3600 / rate).toFixed(1)} s a proof, ${rate} proofs/h`;

export const synthesisLine = (job: string, rssGib: number): string =>
  `INFO cuzk_core::engine: synthesis started job_id=${job} partitions=10 rss_gib=${rssGib}`;

export const proofLine = (job: string, seconds: number): string =>
  `INFO cuzk_core::engine: proof completed job_id=${job} total_secs=${seconds.toFixed(1)}`;

export const exitLine = (code: number, restarting: boolean): string =>
  `prover exited with status ${code}; ${restarting ? 'restarting it' : 'giving up'}`;

export const DRIVER_CRASH: [LogSource, string][] = [
  ['kernel', 'NVRM: Xid (PCI:0000:41:00): 79, GPU has fallen off the bus.'],
  ['cuzk', 'ERROR cuzk_core::gpu: CUDA error: unspecified launch failure (code 719)'],
  ['setup', 'nvidia-smi: Unable to determine the device handle for GPU0: Unknown Error'],
];
