import { State } from '@drover/fleet';
import { z } from 'zod';
import { time } from './fields';

export const StatusRow = z.object({
  uuid: z.string(),
  label: z.string(),
  runner_id: z.number(),
  state: State,
  min_rate: z.number(),
  registered_at: time.optional(),
  param_done_at: time.optional(),
  bench_done_at: time.optional(),
  bench_rate: z.number().optional(),
  killed_at: time.optional(),
  kill_reason: z.string().optional(),
  bid: z.number().optional().describe('Only on a bid, which vast-manager does not know'),
  outbid: z.boolean().optional().describe('Only on a bid'),
});
export type StatusRow = z.infer<typeof StatusRow>;

export const BadHost = z.object({ machine_id: z.string(), reason: z.string(), added_at: time });
export type BadHost = z.infer<typeof BadHost>;

export const HostPerf = z.object({
  machine_id: z.number(),
  gpu_name: z.string(),
  num_gpus: z.number(),
  bench_rate: z.number().describe('Its best ever'),
  cpu_ram_mb: z.number().optional(),
  measured_at: time,
});
export type HostPerf = z.infer<typeof HostPerf>;

export const DashboardRow = StatusRow.extend({
  state: z.enum([...State.options, 'loading']),
  vast_id: z.number(),
  host_id: z.number(),
  machine_id: z.number(),
  gpu_name: z.string(),
  num_gpus: z.number(),
  dph_total: z.number(),
  price_per_proof: z.number(),
  ssh_cmd: z.string(),
  public_ip: z.string(),
  geolocation: z.string(),
  cpu_ram_mb: z.number(),
  cpu_util: z.number(),
  gpu_util: z.number(),
  gpu_temp: z.number(),
  gpu_ram_mb: z.number(),
  gpu_mem_bw: z.number(),
  gpu_frac: z.number(),
  cuda_version: z.number(),
  driver_version: z.string(),
  inet_down_mbps: z.number(),
  inet_up_mbps: z.number(),
  mem_usage_gb: z.number(),
  mem_limit_gb: z.number(),
  disk_space_gb: z.number(),
  reliability: z.number(),
  start_date: z.number(),
  status_msg: z.string(),
  has_logs: z.boolean(),
  log_lines: z.number(),
}).describe('What is unknown is 0 or ""');
export type DashboardRow = z.infer<typeof DashboardRow>;

export const Dashboard = z.object({
  instances: z.array(DashboardRow),
  bad_hosts: z.array(BadHost),
  summary: z.object({
    total: z.number(),
    running: z.number(),
    benching: z.number(),
    fetching: z.number(),
    loading: z.number(),
    killed: z.number(),
    total_dph: z.number().describe('Of every row that may be billing'),
    total_proofs_hour: z.number(),
    avg_price_per_proof: z.number(),
    total_gpus: z.number(),
  }),
  updated_at: time,
  vast_cache_age_s: z.number(),
});
export type Dashboard = z.infer<typeof Dashboard>;

export const LogLine = z.object({
  src: z.string(),
  text: z.string(),
  ts: z.number().describe('Epoch milliseconds'),
});
export type LogLine = z.infer<typeof LogLine>;
