import type { LogEvent } from '@drover/bus';
import {
  actionInWords,
  EVENTS,
  minuteOf,
  SECOND,
  serviceAlertKey,
  Severity,
  type Fleet,
} from '@drover/fleet';
import type { Notice } from './payload';

/** One message to the webhook, which deals with every event up to `through`. */
export interface Batch {
  /** Empty if none of those events needs telling. */
  notices: Notice[];
  through: LogEvent;
}

/** Our own alert that the webhook is down. It would arrive only once it was untrue. */
export const WEBHOOK_ALERT = 'webhook';
const MOST_SEPARATE_MESSAGES = 5;

/** The next message for the events that wait. A backlog becomes one digest, not a flood. */
export function nextBatch(waiting: LogEvent[], fleet: Fleet): Batch | null {
  const last = waiting.at(-1);
  if (!last) return null;
  const news = waiting.filter((event) => noticeOf(event, fleet) !== null);
  const [first] = news;
  if (!first) return { notices: [], through: last };
  if (news.length <= MOST_SEPARATE_MESSAGES)
    return { notices: noticesOf([first], fleet), through: first };
  const open = stillOpen(news);
  const rest = news.filter((event) => !open.includes(event));
  return { notices: noticesOf([...open, ...rest], fleet), through: last };
}

/** For a webhook that is new to this log: only what still waits for a person, in one message. */
export function firstBatch(history: LogEvent[], fleet: Fleet): Batch | null {
  const last = history.at(-1);
  return last ? { notices: noticesOf(stillOpen(history), fleet), through: last } : null;
}

/** The alerts that were neither acknowledged nor cleared, most severe first, and then the actions. */
function stillOpen(events: LogEvent[]): LogEvent[] {
  const open = new Map<number, LogEvent<'drover.alert.raised'>>();
  const actions: LogEvent[] = [];
  for (const event of events.filter(isForWebhook)) {
    if (event.type === 'drover.action.recorded') actions.push(event);
    else if (event.type === 'drover.alert.raised') open.set(event.data.id, event);
    else open.delete(event.data.id);
  }
  const rank = ({ data }: LogEvent<'drover.alert.raised'>) =>
    Severity.options.indexOf(data.severity);
  return [...[...open.values()].sort((a, b) => rank(b) - rank(a)), ...actions];
}

const noticesOf = (events: LogEvent[], fleet: Fleet): Notice[] =>
  events.flatMap((event) => noticeOf(event, fleet) ?? []);

function noticeOf(event: LogEvent, fleet: Fleet): Notice | null {
  if (!isForWebhook(event) || event.type === 'drover.alert.acked') return null;
  if (event.type === 'drover.action.recorded') return approvalOf(event.data.id, fleet);
  const { type, data } = event;
  if (data.key === serviceAlertKey(WEBHOOK_ALERT)) return null;
  const { key, message } = data;
  if (type === 'drover.alert.raised') {
    // One that has waited goes out with the figures that it has now.
    const open = fleet.alerts.get(key);
    return { state: data.severity, key, message: open?.id === data.id ? open.message : message };
  }
  // One that is superseded is not over: it is raised anew.
  const isOver = data.standing && !data.superseded;
  return isOver ? { state: 'resolved', key, message } : null;
}

/** Null unless it still waits. */
function approvalOf(id: number, { actions, settings }: Fleet): Notice | null {
  const action = actions.find((one) => one.id === id && one.status === 'pending');
  if (!action) return null;
  const until = minuteOf(action.created_at + settings.approval_timeout_s * SECOND);
  const message = `Action ${id} waits until ${until} UTC: ${actionInWords(action)}. Why: ${action.reason}`;
  return { state: 'approval', key: `action:${id}`, message };
}

const TYPES = [
  'drover.alert.raised',
  'drover.alert.acked',
  'drover.alert.cleared',
  'drover.action.recorded',
] as const;

/** The thread's consumer reports an event that is malformed. */
export const isForWebhook = (event: LogEvent): event is LogEvent<(typeof TYPES)[number]> =>
  TYPES.some((type) => type === event.type && EVENTS[type].safeParse(event.data).success);
