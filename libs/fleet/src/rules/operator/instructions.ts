import { z } from 'zod';
import { fact } from '../../events';
import { answer, nothingNew, record, refuse, rule } from '../decision';
import * as field from '../fields';

const actor = 'operator';

export const instruct = rule(
  z.object({ text: z.string().trim().min(1).max(8000), key: field.key }),
  ({ desk }, { text, key }) => {
    const same = desk.instructions.find((given) => given.key === key);
    if (same) return answer({ id: same.id });
    const id = desk.last_id.instruction + 1;
    return answer({ id }, fact('drover.instruction.given', id, { actor, id, text, key }));
  },
);

export const withdraw = rule(z.object({ id: field.id }), ({ desk }, { id }) => {
  if (id > desk.last_id.instruction) return refuse('not_found', `There is no instruction ${id}.`);
  if (!desk.instructions.some((given) => given.id === id)) return nothingNew();
  return record(fact('drover.instruction.withdrawn', id, { actor, id }));
});

export const setRunbook = rule(z.object({ text: z.string().max(20_000) }), ({ desk }, { text }) =>
  text === desk.runbook
    ? nothingNew()
    : record(fact('drover.runbook.changed', 'runbook', { actor, text })),
);
