// What people and the agent write down: notes on machines, findings, instructions and the runbook.
import { z } from 'zod';
import { answer, nothingNew, record, refuse, rule, type Accepted } from '../decision';
import { newEvent } from '../events';
import * as field from '../model/fields';
import { CAUSE_IN_WORDS, Finding } from '../model/finding';
import type { Actor } from '../model/lifecycle';
import type { Fleet } from '../state/fleet';

const NewNote = z.object({ machine_id: field.id, note: field.reason });

function noted(
  fleet: Fleet,
  actor: Actor,
  note: { machine_id: number; note: string; author: string },
): Accepted<{ id: number }> {
  const same = fleet.notes.find(
    (old) =>
      old.machine_id === note.machine_id && old.note === note.note && old.author === note.author,
  );
  if (same) return answer({ id: same.id });
  const id = fleet.last_id.note + 1;
  return answer({ id }, newEvent('drover.note.added', id, { actor, id, ...note }));
}

export const addOperatorNote = rule(
  NewNote.extend({ author: z.string().trim().min(1).max(100).default('operator') }),
  (fleet, note) => noted(fleet, 'operator', note),
);

export const addAgentNote = rule(NewNote, (fleet, note) =>
  noted(fleet, 'agent', { ...note, author: 'agent' }),
);

export const removeNote = rule(z.object({ id: field.id }), (fleet, { id }) => {
  if (id > fleet.last_id.note) return refuse('not_found', `There is no note ${id}.`);
  if (!fleet.notes.has(id)) return nothingNew();
  return record(newEvent('drover.note.removed', id, { actor: 'operator', id }));
});

export const recordFinding = rule(
  z.object({ uuid: field.uuid, finding: Finding }),
  (fleet, { uuid, finding }) => {
    const instance = fleet.instances.get(uuid);
    const tombstone = fleet.ended.get(uuid);
    const known = instance ?? tombstone;
    if (!known) return refuse('not_found', `No instance has the uuid ${uuid}.`);
    const { cause } = finding;
    if (cause === (instance?.finding?.cause ?? tombstone?.finding)) return nothingNew();

    const { machine_id } = known;
    // The note reaches the agent's prompt, so it is made of our own words only.
    const note = `Instance ${uuid}: ${CAUSE_IN_WORDS[cause]} (${cause}).`;
    const isTelling = machine_id !== null && cause !== 'healthy' && cause !== 'unknown';
    return record(
      ...(isTelling ? noted(fleet, 'agent', { machine_id, note, author: 'diagnosis' }).events : []),
      newEvent('drover.instance.diagnosed', uuid, { actor: 'agent', finding }),
    );
  },
);

export const instruct = rule(
  z.object({ text: z.string().trim().min(1).max(8000), key: field.key }),
  (fleet, { text, key }) => {
    const same = fleet.instructions.find((given) => given.key === key);
    if (same) return answer({ id: same.id });
    const id = fleet.last_id.instruction + 1;
    return answer(
      { id },
      newEvent('drover.instruction.given', id, { actor: 'operator', id, text, key }),
    );
  },
);

export const withdraw = rule(z.object({ id: field.id }), (fleet, { id }) => {
  if (id > fleet.last_id.instruction) return refuse('not_found', `There is no instruction ${id}.`);
  if (!fleet.instructions.some((given) => given.id === id)) return nothingNew();
  return record(newEvent('drover.instruction.withdrawn', id, { actor: 'operator', id }));
});

export const setRunbook = rule(z.object({ text: z.string().max(20_000) }), (fleet, { text }) =>
  text === fleet.runbook
    ? nothingNew()
    : record(newEvent('drover.runbook.changed', 'runbook', { actor: 'operator', text })),
);
