import { settingInfo, Settings, type SettingKey, type SettingsPatch } from '@drover/fleet';

/** What was typed, for the settings that were touched. The rest follow the server. */
export type Draft = Partial<Record<SettingKey, string>>;

export interface Checked {
  changes: SettingsPatch;
  problems: Partial<Record<SettingKey, string>>;
}

export function checkDraft(draft: Draft, settings: Settings): Checked {
  const checked: Checked = { changes: {}, problems: {} };
  for (const [key, text] of Object.entries(draft) as [SettingKey, string][]) {
    const value = valueOf(key, text);
    const { error } = Settings.shape[key].safeParse(value);
    if (error)
      checked.problems[key] = Number.isNaN(value) ? 'Enter a number.' : error.issues[0]?.message;
    else if (value !== settings[key]) Object.assign(checked.changes, { [key]: value });
  }
  return checked;
}

/** All that a setting can be, if that is a short list. */
export function choicesOf(key: SettingKey): readonly (string | boolean)[] | undefined {
  const schema = Settings.shape[key];
  if (schema.type === 'boolean') return [false, true];
  return schema.type === 'enum' ? schema.options : undefined;
}

function valueOf(key: SettingKey, text: string): string | number | boolean | null {
  const isBlank = text.trim() === '';
  if (isBlank && Settings.shape[key].safeParse(null).success) return null;
  if (!settingInfo(key).unit)
    return choicesOf(key)?.find((choice) => String(choice) === text) ?? text;
  return isBlank ? NaN : Number(text);
}
