import { z } from 'zod';
import { fact, Severity, type Fact } from '../events';
import type { Actor } from '../model/lifecycle';
import type { Fleet } from '../state/fleet';
import { nothingNew, record, refuse, rule, type Context } from './decision';
import * as field from './fields';

export interface Alarm {
  key: string;
  severity: Severity;
  message: string;
  standing: boolean;
}

/** What is wrong, `false` if nothing is, or `unknown`, which leaves its alert as it stands. */
export type Concern = (fleet: Fleet, context: Context) => { problem: string } | false | 'unknown';

export const problem = (message: string) => ({ problem: message });

/** A confused model must not page anyone all night. */
const MOST_UNREAD_FROM_AGENT = 10;

export function raise(fleet: Fleet, alarm: Alarm, actor: Actor = 'controller'): Fact[] {
  if (fleet.desk.alerts.has(alarm.key)) return [];
  const id = fleet.desk.last_id.alert + 1;
  return [fact('drover.alert.raised', id, { actor, id, ...alarm })];
}

export function clear(fleet: Fleet, key: string): Fact[] {
  const alert = fleet.desk.alerts.get(key);
  if (!alert) return [];
  const { id, message, standing } = alert;
  return [fact('drover.alert.cleared', id, { actor: 'controller', id, key, message, standing })];
}

export const raiseForService = rule(
  z.object({
    key: field.key,
    severity: Severity,
    message: field.reason,
    standing: z.boolean().default(true),
  }),
  (fleet, alarm) => record(...raise(fleet, { ...alarm, key: `service:${alarm.key}` })),
);

export const clearForService = rule(z.object({ key: field.key }), (fleet, { key }) =>
  record(...clear(fleet, `service:${key}`)),
);

export const raiseForAgent = rule(
  z.object({ severity: Severity, message: field.reason }),
  (fleet, { severity, message }) => {
    const key = `agent:${message}`;
    if (fleet.desk.alerts.has(key)) return nothingNew();
    const unread = fleet.desk.alerts.count((open) => open.key.startsWith('agent:') && !open.acked);
    if (unread >= MOST_UNREAD_FROM_AGENT) {
      return refuse('too_many', `${unread} of the agent's alerts have not been read yet.`);
    }
    return record(...raise(fleet, { key, severity, message, standing: false }, 'agent'));
  },
);

export const acknowledge = rule(z.object({ id: field.id }), (fleet, { id }) => {
  if (id > fleet.desk.last_id.alert) return refuse('not_found', `There is no alert ${id}.`);
  const unread = fleet.desk.alerts.some((alert) => alert.id === id && !alert.acked);
  return unread ? record(fact('drover.alert.acked', id, { actor: 'operator', id })) : nothingNew();
});
