import { z } from 'zod';
import { fact } from '../events';
import { answer, nothingNew, record, rule } from './decision';
import * as field from './fields';
import { settingsChanged } from './operator/settings';

export const create = rule(
  z.object({ fleet_id: z.string().regex(/^[0-9a-z]{4,32}$/) }),
  (fleet, { fleet_id }) =>
    fleet.id === null
      ? answer(
          { fleet_id },
          fact('drover.fleet.created', 'fleet', { actor: 'controller', fleet_id }),
        )
      : answer({ fleet_id: fleet.id }),
);

/** For a log that may not match the world: one that was restored, or has lost events. */
export const freeze = rule(z.object({ key: field.key, reason: field.reason }), (fleet, damage) =>
  fleet.freezes.includes(damage.key)
    ? nothingNew()
    : record(
        fact('drover.fleet.frozen', 'fleet', { actor: 'controller', ...damage }),
        ...settingsChanged(fleet, { mode: 'observe' }, 'controller'),
      ),
);

export const confirm = rule(
  z.object({}),
  (fleet) =>
    fleet.frozen === null
      ? nothingNew()
      : record(fact('drover.fleet.confirmed', 'fleet', { actor: 'operator' })),
  // Workers may have been reporting elsewhere until now.
  (senses, _, fleet, now) => (fleet.frozen === null ? senses : { ...senses, listening_since: now }),
);
