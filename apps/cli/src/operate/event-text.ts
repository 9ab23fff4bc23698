import { span, type ApiEvent } from '@drover/api';
import type { EventData } from '@drover/fleet';
import { dollars, gpus, moment } from '../terminal/format';

/** What an event says beyond its type and subject, in one line. */
export function detailOf({ type, data }: ApiEvent): string {
  switch (type) {
    case 'drover.instance.launching':
      return `offer ${data.offer.id}, ${gpus(data) ?? ''} at ${dollars(data.dph)}/h: ${data.reason}`;
    case 'drover.instance.rented':
    case 'drover.instance.rental_changed':
      return `rental ${data.rental.vast_id} on machine ${data.machine_id ?? 'unknown'}, ${dollars(data.dph)}/h`;
    case 'drover.instance.imported':
      return `${data.label} from vast-manager, ${data.state}`;
    case 'drover.instance.registered':
      return `as ${data.label}, runner ${data.runner_id}`;
    case 'drover.instance.bench_done':
      return `${data.rate} proofs/h`;
    case 'drover.instance.running':
      return data.reason ?? (data.boot_s === null ? '' : `after a boot of ${span(data.boot_s)}`);
    case 'drover.instance.killed':
      return `${data.cause}, while ${data.from ?? 'unknown'}: ${data.reason}`;
    case 'drover.instance.held':
      return `until ${moment(data.until)}: ${data.reason}`;
    case 'drover.instance.usage':
      return usageOf(data.usage);
    case 'drover.instance.results':
      return `${data.done} proofs settled and ${data.failed} jobs failed, in ${span(data.work_s)} with work`;
    case 'drover.instance.struck':
      return `Curio refused its proof of ${data.request_id}`;
    case 'drover.instance.diagnosed':
      return data.finding.cause;
    case 'drover.settings.changed':
      return changesOf(data);
    case 'drover.alert.raised':
      return `${data.severity}: ${data.message}`;
    case 'drover.action.recorded':
      return `${data.kind}, ${data.status}: ${data.refusal?.message ?? data.reason}`;
    case 'drover.note.added':
      return `machine ${data.machine_id}: ${data.note}`;
    default:
      return gistOf(data);
  }
}

/** Serves the plainer types, and any that a later release adds. */
function gistOf(data: object | undefined): string {
  const { reason, message, text, status } = (data ?? {}) as Record<string, unknown>;
  return [reason, message, text, status].find((words) => typeof words === 'string') ?? '';
}

export const usageOf = ({ proofs, busy_s, idle_s }: EventData<'drover.instance.usage'>['usage']) =>
  `${proofs} proofs, busy for ${span(busy_s)}, idle for ${span(idle_s)}`;

function changesOf({ changes, previous }: EventData<'drover.settings.changed'>): string {
  const before = new Map(Object.entries(previous));
  return Object.entries(changes)
    .map(([key, value]) => `${key}: ${String(before.get(key))} → ${String(value)}`)
    .join(', ');
}
