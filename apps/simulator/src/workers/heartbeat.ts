import { SECOND, type Heartbeat, type HostReport } from '@drover/fleet';
import type { Prover } from './prover';

const PARTITIONS = 10;
const PARAMS_AND_IMAGE_GB = 86;

export function heartbeatOf(prover: Prover, diskGb: number): Heartbeat {
  return {
    prover_up: prover.up,
    busy: prover.jobs.length > 0,
    proofs_done: prover.completed,
    gave_up: prover.gave_up,
    cuzk: prover.up ? cuzkStatus(prover) : null,
    host: hostReport(prover, diskGb),
  };
}

function hostReport(prover: Prover, diskGb: number): HostReport {
  const mem_total_mb = prover.machine.gpu_ram ?? 0;
  const load = prover.jobs.length > 0 ? 0.8 + 0.2 * prover.progress : 0;
  const gpu = {
    util: Math.round(99 * load),
    temp: Math.round(36 + 38 * load),
    mem_used_mb: Math.round(mem_total_mb * (0.05 + 0.7 * load)),
    mem_total_mb,
  };
  return {
    gpus: prover.has_gpu ? Array.from({ length: prover.machine.num_gpus }, () => gpu) : [],
    disk_free_gb: Math.max(0, diskGb - PARAMS_AND_IMAGE_GB),
    disk_total_gb: diskGb,
    mem_limit_bytes: prover.memory_limit_bytes,
    mem_used_bytes: prover.memory_bytes,
    // A host's watchdog acts before the kernel does, so the cgroup counts no kill.
    oom_kills: 0,
    prover_restarts: prover.restarts,
    prover_exit_code: prover.exit_code,
  };
}

function cuzkStatus(prover: Prover): Record<string, unknown> {
  const [proof = null] = prover.jobs;
  const { progress, completed, memory_bytes, memory_limit_bytes } = prover;
  const job_id = proof && proof.id;
  const partition = Math.floor(progress * PARTITIONS);
  const seconds = Math.round((progress * 3600) / prover.machine.proofs_hr);
  const pipeline = {
    job_id,
    proof_kind: 'porep',
    started_secs_ago: seconds,
    total_partitions: PARTITIONS,
    partitions_done: partition,
  };
  return {
    uptime_secs: Math.round((prover.now - prover.started_at) / SECOND),
    memory: {
      total_bytes: memory_limit_bytes,
      used_bytes: memory_bytes,
      available_bytes: memory_limit_bytes - memory_bytes,
    },
    synthesis: { max_concurrent: 6, active: proof ? Math.min(6, PARTITIONS - partition) : 0 },
    pipelines: proof ? [pipeline] : [],
    gpu_workers: [
      {
        worker_id: 0,
        gpu_ordinal: 0,
        state: proof ? 'proving' : 'idle',
        current_job: job_id,
        current_partition: proof && partition,
        busy_secs: proof && seconds,
      },
    ],
    counters: {
      total_completed: completed,
      total_failed: 0,
      completed_by_kind: { porep: completed },
      failed_by_kind: {},
      queue_depth: 0,
    },
  };
}
