import { Map } from 'immutable';
import type { ActionRecord, EventData, EventType, FleetEvent } from '../events';
import { timeOf, type Instant } from '../model/time';

/** An event's data, as the fleet keeps it. */
type Kept<T extends EventType> = Omit<EventData<T>, 'actor'>;

export interface Alert extends Kept<'drover.alert.raised'> {
  acked: boolean;
  raised_at: Instant;
  updated_at?: Instant;
}

export interface Action extends ActionRecord {
  created_at: Instant;
  settled_at: Instant | null;
}

export type Note = Kept<'drover.note.added'> & { created_at: Instant };
export type Instruction = Kept<'drover.instruction.given'> & { created_at: Instant };

/** What people and the agent leave for each other. */
export interface Messages {
  /** The open ones, by key. */
  alerts: Map<string, Alert>;
  /** Oldest first: the latest ones, and all that await approval. */
  actions: readonly Action[];
  notes: Map<number, Note>;
  instructions: readonly Instruction[];
  runbook: string;
  last_id: { alert: number; action: number; note: number; instruction: number };
}

export const NO_MESSAGES: Messages = {
  alerts: Map(),
  actions: [],
  notes: Map(),
  instructions: [],
  runbook: '',
  last_id: { alert: 0, action: 0, note: 0, instruction: 0 },
};

/** A service names its alert by a key of its own. This is the key that the log gives it. */
export const serviceAlertKey = (key: string): string => `service:${key}`;

const ACTIONS_KEPT = 200;

/** A flood of refusals must not push out a person's open question or recent answer. */
const worthKeeping = (action: Action, latest: number): boolean =>
  action.status === 'pending' ||
  latest - action.id < (action.status === 'rejected' ? 10 * ACTIONS_KEPT : ACTIONS_KEPT);

export function evolveMessages(messages: Messages, event: FleetEvent): Partial<Messages> {
  const at = timeOf(event);
  const counted = (kind: keyof Messages['last_id'], id: number) => ({
    last_id: { ...messages.last_id, [kind]: id },
  });

  switch (event.type) {
    case 'drover.alert.raised': {
      const { actor, ...raised } = event.data;
      const alert = { ...raised, acked: false, raised_at: at };
      return { ...counted('alert', alert.id), alerts: messages.alerts.set(alert.key, alert) };
    }
    case 'drover.alert.updated': {
      const { actor, ...news } = event.data;
      const open = messages.alerts.get(news.key);
      if (!open) return {};
      return { alerts: messages.alerts.set(news.key, { ...open, ...news, updated_at: at }) };
    }
    case 'drover.alert.acked': {
      const ack = (alert: Alert) =>
        alert.id === event.data.id ? { ...alert, acked: true } : alert;
      return { alerts: messages.alerts.map(ack) };
    }
    case 'drover.alert.cleared':
      return { alerts: messages.alerts.delete(event.data.key) };
    case 'drover.action.recorded': {
      const action = { ...event.data, created_at: at, settled_at: null };
      const kept = messages.actions.filter((older) => worthKeeping(older, action.id));
      return { ...counted('action', action.id), actions: [...kept, action] };
    }
    case 'drover.action.settled': {
      const { actor, id, ...outcome } = event.data;
      const settle = (action: Action) =>
        action.id === id ? { ...action, ...outcome, settled_at: at } : action;
      return { actions: messages.actions.map(settle) };
    }
    case 'drover.note.added': {
      const { actor, ...note } = event.data;
      const notes = messages.notes.set(note.id, { ...note, created_at: at });
      return { ...counted('note', note.id), notes };
    }
    case 'drover.note.removed':
      return { notes: messages.notes.delete(event.data.id) };
    case 'drover.instruction.given': {
      const { actor, ...instruction } = event.data;
      const instructions = [...messages.instructions, { ...instruction, created_at: at }];
      return { ...counted('instruction', instruction.id), instructions };
    }
    case 'drover.instruction.withdrawn':
      return { instructions: messages.instructions.filter(({ id }) => id !== event.data.id) };
    case 'drover.runbook.changed':
      return { runbook: event.data.text };
    default:
      return {};
  }
}
