import { after, decide, EMPTY_FLEET, nothingObserved, ruleFor } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import type { Send } from './batches';

/** The controller's rule on an empty fleet in memory. It is given nothing that it could write to. */
export function rehearsal(): Send {
  let fleet = EMPTY_FLEET;
  const now = Date.now();
  const context = { now, newId: randomUUID, observed: nothingObserved(now) };
  return (batch) => {
    const command = ruleFor('operator.import').schema.parse(batch);
    const decision = decide(fleet, 'operator.import', command, context);
    if (!('reply' in decision)) throw new Error('The import would be refused.');
    fleet = after(fleet, decision.events, now);
    return Promise.resolve(decision.reply);
  };
}
