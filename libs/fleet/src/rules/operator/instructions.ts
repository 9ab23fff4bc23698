import { z } from 'zod';
import { newEvent } from '../../events';
import { answer, nothingNew, record, refuse, rule } from '../decision';
import * as field from '../fields';

const actor = 'operator';

export const instruct = rule(
  z.object({ text: z.string().trim().min(1).max(8000), key: field.key }),
  (fleet, { text, key }) => {
    const same = fleet.instructions.find((given) => given.key === key);
    if (same) return answer({ id: same.id });
    const id = fleet.last_id.instruction + 1;
    return answer({ id }, newEvent('drover.instruction.given', id, { actor, id, text, key }));
  },
);

export const withdraw = rule(z.object({ id: field.id }), (fleet, { id }) => {
  if (id > fleet.last_id.instruction) return refuse('not_found', `There is no instruction ${id}.`);
  if (!fleet.instructions.some((given) => given.id === id)) return nothingNew();
  return record(newEvent('drover.instruction.withdrawn', id, { actor, id }));
});

export const setRunbook = rule(z.object({ text: z.string().max(20_000) }), (fleet, { text }) =>
  text === fleet.runbook
    ? nothingNew()
    : record(newEvent('drover.runbook.changed', 'runbook', { actor, text })),
);
