import { settingInfo, Settings, type SettingKey } from '@drover/fleet';
import { useState } from 'react';
import { cache } from '../../api/cache';
import { api, useRole } from '../../api/session';
import { duration } from '../../format/times';
import { useEdits } from '../../ui/edits';
import { Field } from '../../ui/fields';
import { createStore, type Store } from '../../ui/store';
import { checkDraft, choicesOf, warningAt, type Draft } from './draft';

export type SettingsForm = ReturnType<typeof useSettingsForm>;

/** Unless its edits are `kept`, they go with the component. */
export function useSettingsForm(settings: Settings, proposed: Draft = {}, kept?: Store<Draft>) {
  const [own] = useState(() => createStore(proposed));
  const { edits, save, ...typing } = useEdits(kept ?? own, (key: SettingKey) =>
    String(settings[key] ?? ''),
  );
  const { changes, problems } = checkDraft(edits, settings);
  const changed = Object.keys(changes).length;
  return {
    ...typing,
    problems,
    changed,
    touched: Object.keys(edits).length,
    invalid: Object.keys(problems).length,
    warningAt: (key: SettingKey) => warningAt(key, edits, { ...settings, ...changes }),
    save: () =>
      save(async () => {
        if (changed === 0) return;
        cache.setQueriesData({ queryKey: ['config'] }, await api().configure(changes));
      }),
  };
}

export function SettingField({ name, form }: { name: SettingKey; form: SettingsForm }) {
  const { label, unit, rows } = settingInfo(name);
  const text = form.textOf(name);
  const seconds = unit === 's' ? Number(text) : 0;
  const warning = form.warningAt(name);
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
      hint={
        <>
          {Settings.shape[name].description?.replace('; null ', '; empty ')}
          {warning && (
            <div className="toned" data-tone="warn" role="status">
              {warning}
            </div>
          )}
        </>
      }
      problem={form.problems[name]}
      disabled={!useRole('admin')}
    />
  );
}
