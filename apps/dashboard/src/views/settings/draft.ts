import {
  asSentence,
  checkInput,
  settingInfo,
  Settings,
  settingWarnings,
  unworkable,
  type SettingKey,
  type SettingsPatch,
} from '@drover/fleet';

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
    const { problem } = checkInput(Settings.shape[key], value);
    const refusal = problem ?? unworkable(settings, { [key]: value })[key];
    if (refusal)
      checked.problems[key] = Number.isNaN(value) ? 'Enter a number.' : asSentence(refusal);
    else if (value !== settings[key]) Object.assign(checked.changes, { [key]: value });
  }
  return checked;
}

/** A warning stands at the first of its settings that was touched, and once saved at the first. */
export function warningAt(key: SettingKey, draft: Draft, settings: Settings): string | undefined {
  return settingWarnings(settings, [key]).find(
    ({ keys }) => key === (keys.find((one) => one in draft) ?? keys[0]),
  )?.text;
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
