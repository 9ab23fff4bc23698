import { z } from 'zod';
import { fact, type Fact } from '../../events';
import type { Actor } from '../../model/lifecycle';
import { SettingsPatch, type Settings } from '../../model/settings';
import type { Fleet } from '../../state/fleet';
import { after, answer, rule } from '../decision';

export function settingsChanged({ settings }: Fleet, patch: SettingsPatch, actor: Actor): Fact[] {
  const keys = (Object.keys(patch) as (keyof Settings)[]).filter(
    (key) => patch[key] !== undefined && patch[key] !== settings[key],
  );
  if (keys.length === 0) return [];
  const pick = (from: SettingsPatch) => Object.fromEntries(keys.map((key) => [key, from[key]]));
  const data = { actor, changes: pick(patch), previous: pick(settings) };
  return [fact('drover.settings.changed', 'settings', data)];
}

export const configure = rule(z.object({ patch: SettingsPatch }), (fleet, { patch }, { now }) => {
  const facts = settingsChanged(fleet, patch, 'operator');
  return answer(after(fleet, facts, now).settings, ...facts);
});
