import type { TelemetryEntry } from '@drover/bus';
import { withoutUrlSecrets } from '@drover/config';
import {
  evolveInstance,
  MINUTE,
  minuteOf,
  type Instance,
  type InstanceEvent,
  type Instant,
} from '@drover/fleet';
import { z } from 'zod';
import type { Traces } from '../ports';

const LINES_KEPT = 2000;
const LONGEST_LINE = 400;

/** What is known of one instance, ready to be searched. A finding quotes it, and is kept for ever. */
export interface InstanceHistory {
  instance: Instance;
  events: string[];
  heartbeats: TelemetryEntry[];
  /** What the marketplace showed last. */
  market: { status: string | null; message: string | null };
  /** The container's log and then the worker's, oldest first, each line with its source. */
  logs: string[];
  /** When each of those lines arrived. The container's have no time. */
  logged_at?: (Instant | null)[];
}

/** Null if the log knows no such instance. */
export function historyOf({
  events,
  heartbeats,
  logs,
  rental,
  container_log,
}: Traces): InstanceHistory | null {
  const instance = events.reduce<Instance | undefined>(evolveInstance, undefined);
  if (!instance) return null;
  const container = (container_log?.split('\n') ?? []).filter(Boolean).slice(-LINES_KEPT);
  const shipped = logs.slice(-LINES_KEPT);
  return {
    instance,
    events: events.flatMap(eventLine),
    heartbeats,
    market: { status: rental?.actual_status ?? null, message: rental?.status_msg ?? null },
    logs: [
      ...container.map((text) => `container: ${text}`),
      ...shipped.map(({ src, text }) => `${src}: ${text}`),
    ].map((line) => withoutUrlSecrets(line).slice(0, LONGEST_LINE)),
    logged_at: [...container.map(() => null), ...shipped.map(({ ts }) => ts)],
  };
}

function eventLine({ time, data }: InstanceEvent): string[] {
  if (!('to' in data)) return [];
  const rate = 'rate' in data && data.rate !== undefined ? `, ${data.rate} proofs/h` : '';
  const reason = data.to === 'killed' ? `: ${data.reason}` : '';
  return [`${minuteOf(Date.parse(time))} ${data.to}${rate}${reason}`];
}

/** As in worker.sh, a prover that lasts this long is past its earlier failures. */
const STABLE = 30 * MINUTE;
const PROVED = /\bproof completed\b/;
const CuzkStatus = z.object({ counters: z.object({ total_completed: z.number() }) });

const proofsAt = ({ proofs_done, cuzk }: TelemetryEntry): number =>
  proofs_done ?? CuzkStatus.safeParse(cuzk).data?.counters.total_completed ?? 0;

const isSameRun = (one: TelemetryEntry, other: TelemetryEntry): boolean =>
  one.prover_up && other.prover_up && one.host?.prover_restarts === other.host?.prover_restarts;

/** Whether the prover has just made a proof, or goes on to stay up. */
function showsHealth(beat: TelemetryEntry, at: number, beats: TelemetryEntry[]): boolean {
  const before = beats[at - 1];
  if (!beat.prover_up) return false;
  if (proofsAt(beat) > 0 && (!before || proofsAt(beat) !== proofsAt(before))) return true;
  const later = beats.slice(at);
  const end = later.findIndex(({ time }) => Date.parse(time) - Date.parse(beat.time) >= STABLE);
  return end > 0 && later.slice(0, end + 1).every((other) => isSameRun(beat, other));
}

/** Leaves out what the worker has got over: it explains nothing that has happened since. */
export function sinceRecovery(history: InstanceHistory): InstanceHistory {
  const { heartbeats, logs, logged_at, market } = history;
  const at = heartbeats.findLastIndex(showsHealth);
  const well = heartbeats[at];
  const isContainers = (line: string) => line.startsWith('container: ');
  const [containerProof, workerProof] = [true, false].map((ofContainer) =>
    logs.findLastIndex((line) => isContainers(line) === ofContainer && PROVED.test(line)),
  ) as [number, number];

  function isCurrent(line: string, index: number): boolean {
    if (!isContainers(line)) {
      const time = logged_at?.[index] ?? Infinity;
      return index > workerProof && !(well && time <= Date.parse(well.time));
    }
    // Its lines have no times. When the container has ended, nothing else tells why.
    const hasRecovered = well !== undefined || workerProof >= 0;
    return containerProof >= 0
      ? index > containerProof
      : !hasRecovered || market.status === 'exited';
  }

  return {
    ...history,
    logs: logs.filter(isCurrent),
    logged_at: undefined,
    heartbeats: well ? heartbeats.slice(at).map((beat) => since(well, beat)) : heartbeats,
  };
}

/** A heartbeat repeats the last exit code, and counts every OOM kill, for as long as it lives. */
function since({ host: then }: TelemetryEntry, beat: TelemetryEntry): TelemetryEntry {
  const { oom_kills, prover_restarts, prover_exit_code } = beat.host ?? {};
  const hasExited =
    beat.gave_up === true ||
    prover_restarts !== then?.prover_restarts ||
    prover_exit_code !== then?.prover_exit_code;
  const host = {
    ...beat.host,
    oom_kills: (oom_kills ?? 0) - (then?.oom_kills ?? 0),
    prover_exit_code: hasExited ? prover_exit_code : null,
  };
  return { ...beat, host };
}
