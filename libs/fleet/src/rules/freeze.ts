import { z } from 'zod';
import { newEvent, type NewEvent } from '../events';
import type { Rental } from '../model/rental';
import { awaitsConfirmation, type Fleet } from '../state/fleet';
import { nothingNew, record, refuse, rule } from './decision';
import * as field from './fields';
import { settingsChanged } from './operator/settings';
import { whyUnheard } from './watch/unheard';

/**
 * For a log that may not match the world. The mode goes first: after a crash in between, the
 * damage is found again, but a freeze that is on record is not repeated.
 */
const distrustLog = (fleet: Fleet, damage: { key: string; reason: string }): NewEvent[] => [
  ...settingsChanged(fleet, { mode: 'observe' }, 'controller'),
  newEvent('drover.fleet.frozen', 'fleet', { actor: 'controller', ...damage }),
];

/** Either this log has lost the rental's launch, or another Drover is running the same fleet. */
export function distrustLogOver(fleet: Fleet, { vast_id }: Rental): NewEvent[] {
  const reason = `rental ${vast_id} has this fleet's label and is not in its log`;
  return awaitsConfirmation(fleet) ? [] : distrustLog(fleet, { key: `adopted:${vast_id}`, reason });
}

export const freeze = rule(z.object({ key: field.key, reason: field.reason }), (fleet, damage) =>
  fleet.freezes.includes(damage.key) ? nothingNew() : record(...distrustLog(fleet, damage)),
);

/** An operator can vouch for the log, but not make workers heard. */
export const confirm = rule(z.object({}), (fleet, _, context) => {
  if (fleet.frozen === null) return nothingNew();
  const unheard = whyUnheard(fleet, context, { untilDisproved: !awaitsConfirmation(fleet) });
  return unheard
    ? refuse(
        'frozen',
        `The fleet stays frozen: ${unheard}. Mend that, or kill the workers that are dead.`,
      )
    : record(newEvent('drover.fleet.confirmed', 'fleet', { actor: 'operator' }));
});
