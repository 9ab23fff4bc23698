import type { BadHost, HostPerf, MachineView, NoteView } from '@drover/api';
import { rfc3339, type Estimate, type Instant, type Machine, type Note } from '@drover/fleet';
import { timeIfAhead, timeOrNull, toTheSecond } from '../times';

export const noteView = (note: Note): NoteView => ({
  ...note,
  created_at: rfc3339(note.created_at),
});

export const badHosts = (machines: Machine[]): BadHost[] =>
  machines.flatMap(({ machine_id, ban }) =>
    ban ? [{ machine_id, reason: ban.reason, added_at: toTheSecond(ban.at) }] : [],
  );

/** Its benchmarks, best first. */
export const hostPerfs = ({ machine_id, results }: Machine): HostPerf[] =>
  Object.values(results)
    .flatMap(({ gpu_name, num_gpus, best_rate, cpu_ram_mb, measured_at }) =>
      best_rate && measured_at !== null
        ? {
            machine_id: Number(machine_id),
            gpu_name,
            num_gpus,
            bench_rate: best_rate,
            cpu_ram_mb: cpu_ram_mb ?? undefined,
            measured_at: toTheSecond(measured_at),
          }
        : [],
    )
    .sort((a, b) => b.bench_rate - a.bench_rate);

const meanOf = ({ mean, weight }: Estimate) => (weight > 0 ? mean : null);

export function machineView(machine: Machine, now: Instant): Omit<MachineView, 'notes' | 'live'> {
  const { machine_id, ban, failures, last_failure, cooling_until, results } = machine;
  return {
    machine_id,
    ban: ban && { ...ban, at: rfc3339(ban.at) },
    failures,
    last_failure: last_failure && { ...last_failure, at: rfc3339(last_failure.at) },
    cooling_until: timeIfAhead(cooling_until, now),
    results: Object.values(results).map((result) => ({
      gpu_name: result.gpu_name,
      num_gpus: result.num_gpus,
      best_rate: result.best_rate,
      rate: meanOf(result.rate),
      real_rate: meanOf(result.real_rate),
      boot_s: meanOf(result.boot_s),
      boot_failure: meanOf(result.boot_failure),
      measured_at: timeOrNull(result.measured_at),
    })),
  };
}
