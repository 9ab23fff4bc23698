import type { TelemetryEntry } from '@drover/bus';
import { withoutUrlSecrets } from '@drover/config';
import {
  evolveInstance,
  minuteOf,
  type Instance,
  type InstanceEvent,
  type Instant,
} from '@drover/fleet';
import type { Traces } from '../ports';

const LINES_KEPT = 2000;
const LONGEST_LINE = 400;

/** One instance's story, ready to be searched. A finding quotes it, and is kept for ever. */
export interface Dossier {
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
export function dossierOf({
  events,
  heartbeats,
  logs,
  rental,
  container_log,
}: Traces): Dossier | null {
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
