import type { ThreadEntry } from '@drover/bus';
import {
  actionInWords,
  formatSpan,
  plural,
  rfc3339,
  roundedBid,
  type About,
  type EventData,
  type FleetEvent,
} from '@drover/fleet';
import { line } from '../text';

export type ThreadText = Pick<ThreadEntry, 'role' | 'text' | 'by'>;

const LABEL_LENGTH = 60;
const REASON_LENGTH = 300;
const MESSAGE_LENGTH = 2000;

/** How an event reads in the thread. Null for routine ones, which would only wake the agent. */
export function threadTextOf(event: FleetEvent): ThreadText | null {
  const { by } = event.data as { by?: string };
  const signature = by ? { by } : {};
  if (event.type === 'drover.instruction.given')
    return { role: 'operator', text: event.data.text, ...signature };
  const text = systemTextOf(event);
  if (text === null) return null;
  return { role: 'system', text: by ? `${text} [by ${line(by, 40)}]` : text, ...signature };
}

function systemTextOf({ type, subject, data }: FleetEvent): string | null {
  switch (type) {
    case 'drover.instance.launching':
    case 'drover.instance.registered':
    case 'drover.instance.params_done':
    case 'drover.instance.bench_done':
    case 'drover.instance.running':
    case 'drover.instance.draining':
    case 'drover.instance.killed': {
      const step = data.from ? `${data.from} → ${data.to}` : `→ ${data.to}`;
      const why = because('reason' in data ? data.reason : undefined);
      const rate = type === 'drover.instance.bench_done' ? `, ${round(data.rate)} proofs/hr` : '';
      const bid =
        type === 'drover.instance.launching' && data.bid ? ` with a bid of $${data.bid}` : '';
      return `[State change] uuid=${subject}: ${step}${bid}${why} ${described(data)}${rate}`;
    }
    case 'drover.instance.outbid':
      return `[Outbid] uuid=${subject}: it pays for its disk only, and may resume${because(data.min_bid ? `the least bid is $${roundedBid(data.min_bid)}` : '')}`;
    case 'drover.instance.resumed':
      return `[Resumed] uuid=${subject}: it has its GPUs again`;
    case 'drover.instance.bid_changed':
      return `[Bid] uuid=${subject}: the ${data.actor} changed it to $${data.bid}/hr${because(data.reason)}`;
    case 'drover.instance.adopted':
      return `[Adopted] uuid=${subject}: rental ${data.rental.vast_id}${because(data.reason)} ${described(data)}`;
    case 'drover.instance.destroyed':
      return `[Destroyed] uuid=${subject}: its bill has ended${because(data.reason)}`;
    case 'drover.instance.held':
      return `[Hold] uuid=${subject}: no deadline applies until ${rfc3339(Date.parse(data.until))}${because(data.reason)}`;
    case 'drover.instance.released':
      return `[Hold] uuid=${subject}: its deadlines apply again`;
    case 'drover.instance.struck':
      return `[Strike] uuid=${subject}: Curio refused its proof of ${quoted(data.request_id)}, and took another machine's`;
    case 'drover.instance.suspended':
      return `[Suspended] uuid=${subject}: it is out of service${because(data.reason)}`;
    case 'drover.instance.reinstated':
      return `[Reinstated] uuid=${subject}: it is back in service`;
    case 'drover.rollout.started':
      return `[Roll-out] #${data.id} is to replace ${plural(data.workers, 'worker')}, one at a time`;
    case 'drover.rollout.ended':
      return `[Roll-out] #${data.id} is ${data.status}${because(data.reason)}`;
    case 'drover.token.created':
      return `[Token] ${quoted(data.name)} was made, with the role ${data.role}`;
    case 'drover.token.revoked':
      return `[Token] ${quoted(data.name)} was revoked`;
    case 'drover.action.recorded':
      // The agent tells of its own actions when its run ends.
      return data.by
        ? `[Assistant] action #${data.id}, ${actionInWords(data)}: ${data.status}${because(data.refusal?.message ?? data.reason)}`
        : null;
    case 'drover.fleet.attached':
      return '[Attached] Curio has called Drover for the first time';
    case 'drover.settings.changed':
      return `[Config change] ${changed(data)} (by the ${data.actor})`;
    case 'drover.alert.raised':
      return `[Alert] #${data.id} ${data.severity}: ${line(data.message, MESSAGE_LENGTH)}`;
    case 'drover.alert.cleared':
      return `[Alert cleared] #${data.id}: ${line(data.message, REASON_LENGTH)}`;
    case 'drover.instruction.withdrawn':
      return `[Withdrawn] The operator's message #${data.id} no longer applies`;
    case 'drover.action.settled':
      return settled(data);
    case 'drover.machine.banned':
      return `[Ban] machine ${quoted(data.machine_id)} was banned by the ${data.actor}${because(data.reason)}`;
    case 'drover.machine.unbanned':
      return `[Ban lifted] machine ${quoted(data.machine_id)} may be rented again`;
    case 'drover.fleet.frozen':
      return `[Frozen] Nothing is rented or destroyed${because(data.reason)}`;
    case 'drover.fleet.thawed':
      return '[Thawed] The workers are no longer cut off, so the fleet acts again';
    case 'drover.fleet.clock_stepped': {
      const { by_ms } = data;
      return `[Clock] It jumped ${formatSpan(Math.abs(by_ms))} ${by_ms < 0 ? 'back' : 'forward'}. Deadlines and bills go by the time that really passed`;
    }
    case 'drover.fleet.topped_up':
      return '[Topped up] The account has credit again, so renting resumes';
    case 'drover.fleet.confirmed':
      return '[Confirmed] An operator has let the frozen fleet act again';
    default:
      return null;
  }
}

/** With its own quotes escaped, a label cannot pass for the rest of the sentence. */
const quoted = (text: string, length = LABEL_LENGTH): string => JSON.stringify(line(text, length));

const because = (reason?: string): string => (reason ? ` (${line(reason, REASON_LENGTH)})` : '');

const round = (figure: number): number => Number(figure.toFixed(3));

function described({ label, gpu_name, num_gpus, dph }: About): string {
  const gpu = gpu_name === null ? 'GPU unknown' : `${num_gpus ?? 1}x ${line(gpu_name, 40)}`;
  return `label=${quoted(label)}, ${gpu}, ${dph > 0 ? `$${dph.toFixed(3)}/hr` : 'price unknown'}`;
}

function changed({ changes, previous }: EventData<'drover.settings.changed'>): string {
  const shown = (value: unknown) =>
    typeof value === 'string' && !/^\w{1,20}$/.test(value) ? quoted(value, 120) : String(value);
  const before = new Map(Object.entries(previous));
  return Object.entries(changes)
    .map(([key, value]) => `${key}: ${shown(before.get(key) ?? null)} → ${shown(value)}`)
    .join(', ');
}

function settled({ id, status, uuid, refusal }: EventData<'drover.action.settled'>): string {
  const action = `action #${id}${uuid === null ? '' : ` (uuid=${uuid})`}`;
  switch (status) {
    case 'rejected':
      return `[Rejected] The operator rejected ${action}`;
    case 'expired':
      return `[Expired] Nobody approved ${action}`;
    case 'withdrawn':
      return `[Withdrawn] Nobody needs to answer ${action}${because(refusal?.message)}`;
    case 'failed':
      return `[Failed] Nothing came of ${action}${because(refusal?.message)}`;
    case 'refused':
      return `[Approved] The operator approved ${action}, but it was refused${because(refusal?.message)}`;
    default:
      return `[Approved] The operator approved ${action}`;
  }
}
