import { z } from 'zod';
import { nothingNew, record, refuse, rule, type Context } from '../decision';
import { newEvent, Severity, type NewEvent } from '../events';
import * as field from '../model/fields';
import type { Actor } from '../model/lifecycle';
import { DAY, SECOND, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import { serviceAlertKey } from '../state/messages';

interface NewAlert {
  key: string;
  severity: Severity;
  message: string;
  /** What it is about. One more of these is news, even to someone who has acknowledged it. */
  subjects?: string[];
  standing: boolean;
}

type Problem = Pick<NewAlert, 'message'> & Partial<Pick<NewAlert, 'severity' | 'subjects'>>;

/** What is wrong, `false` if nothing is, or `unknown`, which leaves its alert as it stands. */
export type AlertCheck = (fleet: Fleet, context: Context) => Problem | false | 'unknown';

export const problem = (message: string, more: Omit<Problem, 'message'> = {}): Problem => ({
  message,
  ...more,
});

/** A confused model must not page anyone all night. */
const MOST_UNREAD_FROM_AGENT = 10;
/** Some figures move all the time, and each update is kept for ever. */
const LISTINGS_PER_UPDATE = 10;

/** Raises the alert, raises it anew if there is news for a person, or brings its figures up to date. */
export function raise(
  fleet: Fleet,
  alert: NewAlert,
  now: Instant,
  actor: Actor = 'controller',
): NewEvent[] {
  const id = fleet.last_id.alert + 1;
  const raised = newEvent('drover.alert.raised', id, { actor, id, ...alert });
  const open = fleet.alerts.get(alert.key);
  if (!open) return [raised];

  const { standing, ...state } = alert;
  const isWider = (alert.subjects ?? []).some((subject) => !open.subjects?.includes(subject));
  const isWorse =
    Severity.options.indexOf(alert.severity) > Severity.options.indexOf(open.severity);
  if (isWorse || (open.acked && (isWider || !standing))) {
    return [...clear(fleet, alert.key, { superseded: true }), raised];
  }
  const pause = LISTINGS_PER_UPDATE * fleet.settings.monitor_interval_s * SECOND;
  const isDue = now - (open.updated_at ?? open.raised_at) >= pause;
  return isWider || (isDue && alert.message !== open.message)
    ? [newEvent('drover.alert.updated', open.id, { actor, id: open.id, ...state })]
    : [];
}

export function clear(fleet: Fleet, key: string, how: { superseded?: true } = {}): NewEvent[] {
  const alert = fleet.alerts.get(key);
  if (!alert) return [];
  const { id, message, standing } = alert;
  const data = { actor: 'controller', id, key, message, standing, ...how } as const;
  return [newEvent('drover.alert.cleared', id, data)];
}

export const raiseForService = rule(
  z.object({
    key: field.key,
    severity: Severity,
    message: field.reason,
    subjects: z.array(field.key).max(100).optional(),
    standing: z.boolean().default(true),
  }),
  (fleet, alert, { now }) =>
    record(...raise(fleet, { ...alert, key: serviceAlertKey(alert.key) }, now)),
);

export const clearForService = rule(z.object({ key: field.key }), (fleet, { key }) =>
  record(...clear(fleet, serviceAlertKey(key))),
);

export const raiseForAgent = rule(
  z.object({ severity: Severity, message: field.reason }),
  (fleet, { severity, message }, { now }) => {
    const key = `agent:${message}`;
    if (fleet.alerts.get(key)?.acked === false) return nothingNew();
    const unread = fleet.alerts.count((open) => open.key.startsWith('agent:') && !open.acked);
    if (unread >= MOST_UNREAD_FROM_AGENT) {
      return refuse('too_many', `${unread} of the agent's alerts have not been read yet.`);
    }
    return record(...raise(fleet, { key, severity, message, standing: false }, now, 'agent'));
  },
);

export const acknowledge = rule(z.object({ id: field.id }), (fleet, { id }) => {
  if (id > fleet.last_id.alert) return refuse('not_found', `There is no alert ${id}.`);
  const unread = fleet.alerts.some((alert) => alert.id === id && !alert.acked);
  return unread
    ? record(newEvent('drover.alert.acked', id, { actor: 'operator', id }))
    : nothingNew();
});

/** An alert about one occurrence has no cause that could end. It goes when read and a day old. */
export const retireAlerts = (fleet: Fleet, { now }: Context): NewEvent[] =>
  [...fleet.alerts.values()]
    .filter(({ standing, acked, raised_at }) => !standing && acked && now - raised_at >= DAY)
    .flatMap(({ key }) => clear(fleet, key));
