import type { LogEvent } from '@drover/bus';
import { EVENTS, serviceAlertKey, Severity, type EventData, type Messages } from '@drover/fleet';
import type { Notice } from './payload';

/** One message to the webhook, which deals with every alert event up to `through`. */
export interface Batch {
  /** Empty if none of those events needs telling. */
  notices: Notice[];
  through: LogEvent;
}

/** Our own alert that the webhook is down. It would arrive only once it was untrue. */
export const WEBHOOK_ALERT = 'webhook';
const MOST_SEPARATE_MESSAGES = 5;

type Raised = EventData<'drover.alert.raised'>;

/** The next message for the alert events that wait. A backlog becomes one digest, not a flood. */
export function nextBatch(waiting: LogEvent[]): Batch | null {
  const last = waiting.at(-1);
  if (!last) return null;
  const news = waiting.filter((event) => noticeOf(event) !== null);
  const [first] = news;
  if (!first) return { notices: [], through: last };
  if (news.length <= MOST_SEPARATE_MESSAGES) return { notices: noticesOf([first]), through: first };
  const open = stillOpen(news);
  const rest = news.filter((event) => !open.includes(event));
  return { notices: noticesOf([...open, ...rest]), through: last };
}

/** For a webhook that is new to this log: only what still waits for a person, in one message. */
export function firstBatch(history: LogEvent[]): Batch | null {
  const last = history.at(-1);
  return last ? { notices: noticesOf(stillOpen(history)), through: last } : null;
}

/** An alert that has waited goes out with the figures that it has now. */
export function withLatestMessage(event: LogEvent, { alerts }: Messages): LogEvent {
  if (!isWellFormed(event) || event.type !== 'drover.alert.raised') return event;
  const open = alerts.get(event.data.key);
  if (open?.id !== event.data.id) return event;
  return { ...event, data: { ...event.data, message: open.message } };
}

/** The alerts that were raised and neither acknowledged nor cleared, most severe first. */
function stillOpen(events: LogEvent[]): LogEvent[] {
  const open = new Map<number, LogEvent & { data: Raised }>();
  for (const event of events.filter(isWellFormed)) {
    if (event.type === 'drover.alert.raised') open.set(event.data.id, event);
    else open.delete(event.data.id);
  }
  const rank = ({ data }: { data: Raised }) => Severity.options.indexOf(data.severity);
  return [...open.values()].sort((a, b) => rank(b) - rank(a));
}

const noticesOf = (events: LogEvent[]): Notice[] =>
  events.flatMap((event) => noticeOf(event) ?? []);

function noticeOf(event: LogEvent): Notice | null {
  if (!isWellFormed(event) || event.type === 'drover.alert.acked') return null;
  const { type, data } = event;
  if (data.key === serviceAlertKey(WEBHOOK_ALERT)) return null;
  const { key, message } = data;
  if (type === 'drover.alert.raised') return { state: data.severity, key, message };
  // One that is superseded is not over: it is raised anew.
  const isOver = data.standing && !data.superseded;
  return isOver ? { state: 'resolved', key, message } : null;
}

const ALERT_TYPES = ['drover.alert.raised', 'drover.alert.acked', 'drover.alert.cleared'] as const;

/** The thread's consumer reports an event that is not. */
const isWellFormed = (event: LogEvent): event is LogEvent<(typeof ALERT_TYPES)[number]> =>
  ALERT_TYPES.some((type) => type === event.type && EVENTS[type].safeParse(event.data).success);
