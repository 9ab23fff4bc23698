import type { LogEvent } from '@drover/bus';
import {
  evolveMessages,
  NO_MESSAGES,
  shiftTimes,
  timeOf,
  type Action,
  type Alert,
  type Instant,
  type Instruction,
  type Messages,
  type Note,
} from '@drover/fleet';
import { ActionRow, AlertRow, InstructionRow, NoteRow, rowKey } from '../database/rows';
import { inBody, type Projection } from './projection';

export interface AlertRecord extends Alert {
  cleared_at: Instant | null;
}

/** Each entity is evolved by itself. */
function messagesAfter(held: Partial<Messages>, event: LogEvent): Messages {
  const before = { ...NO_MESSAGES, ...held };
  return { ...before, ...evolveMessages(before, event) };
}

const idOf = (entity: string) => {
  const prefix = `drover.${entity}.`;
  return ({ type, data }: LogEvent) => (type.startsWith(prefix) && 'id' in data ? data.id : null);
};

export const alerts: Projection<AlertRecord, AlertRow> = {
  table: AlertRow,
  keyOf: idOf('alert'),
  evolve(alert, event) {
    const held = alert && { alerts: NO_MESSAGES.alerts.set(alert.key, alert) };
    const open = messagesAfter({ ...held }, event).alerts.first();
    if (open) return { cleared_at: null, ...open };
    return alert && { ...alert, cleared_at: timeOf(event) };
  },
  ...inBody(({ id, cleared_at }: AlertRecord) => ({ id, cleared_at })),
};

export const actions: Projection<Action, ActionRow> = {
  table: ActionRow,
  keyOf: idOf('action'),
  evolve: (action, event) =>
    messagesAfter({ actions: action ? [action] : [] }, event).actions.at(-1),
  onClockStep: {
    where: { status: 'pending' },
    shift: (action, { data }) => shiftTimes(action, data.by_ms),
  },
  ...inBody(({ id, status }: Action) => ({ id, status: rowKey(status) })),
};

export const notes: Projection<Note, NoteRow> = {
  table: NoteRow,
  keyOf: idOf('note'),
  evolve: (note, event) =>
    messagesAfter(note ? { notes: NO_MESSAGES.notes.set(note.id, note) } : {}, event).notes.first(),
  ...inBody(({ id, machine_id }: Note) => ({ id, machine_id })),
};

export const instructions: Projection<Instruction, InstructionRow> = {
  table: InstructionRow,
  keyOf: idOf('instruction'),
  evolve: (instruction, event) =>
    messagesAfter({ instructions: instruction ? [instruction] : [] }, event).instructions.at(-1),
  ...inBody(({ id }: Instruction) => ({ id })),
};
