import { settingInfo, Settings, type SettingKey } from '@drover/fleet';
import { useState } from 'react';
import { cache } from '../../api/cache';
import { api, useRole } from '../../api/session';
import { duration } from '../../format/times';
import { Field } from '../../ui/fields';
import { checkDraft, choicesOf, type Draft } from './draft';

export type SettingsForm = ReturnType<typeof useSettingsForm>;

export function useSettingsForm(settings: Settings, proposed: Draft = {}) {
  const [draft, setDraft] = useState(proposed);
  const { changes, problems } = checkDraft(draft, settings);
  return {
    problems,
    changed: Object.keys(changes).length,
    invalid: Object.keys(problems).length,
    textOf: (key: SettingKey) => draft[key] ?? String(settings[key] ?? ''),
    type: (key: SettingKey, text: string) => setDraft({ ...draft, [key]: text }),
    discard: () => setDraft({}),
    save: async () => {
      cache.setQueriesData({ queryKey: ['config'] }, await api().configure(changes));
      setDraft({});
    },
  };
}

export function SettingField({ name, form }: { name: SettingKey; form: SettingsForm }) {
  const { label, unit, rows } = settingInfo(name);
  const text = form.textOf(name);
  const seconds = unit === 's' ? Number(text) : 0;
  return (
    <Field
      label={label}
      aside={<code>{name}</code>}
      value={text}
      onChange={(typed) => form.type(name, typed)}
      unit={seconds >= 60 ? `s = ${duration(seconds, 4)}` : unit}
      rows={rows}
      choices={choicesOf(name)?.map(String)}
      className={rows ? 'mono' : undefined}
      inputMode={unit ? 'decimal' : undefined}
      hint={Settings.shape[name].description?.replace('; null ', '; empty ')}
      problem={form.problems[name]}
      disabled={!useRole('admin')}
    />
  );
}
