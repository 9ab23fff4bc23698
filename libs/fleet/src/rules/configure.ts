import { z } from 'zod';
import { after, answer, refuse, rule } from '../decision';
import { newEvent, type NewEvent } from '../events';
import type { Actor } from '../model/lifecycle';
import { changeProblem } from '../setting-checks';
import { DEFAULT_SETTINGS, SettingsPatch, UNRECORDED_SETTINGS, type Settings } from '../settings';
import type { Fleet } from '../state/fleet';

export function settingsChanged(
  { settings }: Fleet,
  patch: SettingsPatch,
  actor: Actor,
): NewEvent[] {
  const keys = (Object.keys(patch) as (keyof Settings)[]).filter(
    (key) => patch[key] !== undefined && patch[key] !== settings[key],
  );
  if (keys.length === 0) return [];
  const pick = (from: SettingsPatch) => Object.fromEntries(keys.map((key) => [key, from[key]]));
  const data = { actor, changes: pick(patch), previous: pick(settings) };
  return [newEvent('drover.settings.changed', 'settings', data)];
}

export const configure = rule(z.object({ patch: SettingsPatch }), (fleet, { patch }, { now }) => {
  const problem = changeProblem(fleet.settings, patch);
  if (problem) return refuse('invalid', problem);
  const events = settingsChanged(fleet, patch, 'operator');
  return answer(after(fleet, events, now).settings, ...events);
});

export const createFleet = rule(
  z.object({ fleet_id: z.string().regex(/^[0-9a-z]{4,32}$/) }),
  (fleet, { fleet_id }) => {
    if (fleet.id !== null) return answer({ fleet_id: fleet.id });
    // A damaged log may have lost this event, and kept later changes.
    const settings = fleet.settings === UNRECORDED_SETTINGS ? DEFAULT_SETTINGS : fleet.settings;
    const data = { actor: 'controller', fleet_id, settings } as const;
    return answer({ fleet_id }, newEvent('drover.fleet.created', 'fleet', data));
  },
);
