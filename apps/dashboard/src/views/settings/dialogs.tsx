import type { SettingKey, Settings } from '@drover/fleet';
import { api } from '../../api/session';
import { Dialog, openDialog } from '../../ui/dialog';
import { toast } from '../../ui/toasts';
import type { Draft } from './draft';
import { SettingField, useSettingsForm } from './form';

const editor = (title: string, keys: SettingKey[], draft?: Draft) => () => {
  api()
    .config()
    .then((settings) => openDialog(<SettingsDialog {...{ title, keys, settings, draft }} />))
    .catch((error: unknown) => toast((error as Error).message, 'bad'));
};

export const editBudget = editor('Budget', ['max_dph', 'max_daily_usd', 'max_instances']);
export const editTarget = editor('Capacity', ['target_proofs_hr', 'min_proofs_hr']);
export const editImage = editor("Workers' image", ['image']);

/** The objective, and the settings that would meet it, filled in but not saved. */
export function editObjective(proposed: Record<string, number>): void {
  const draft = Object.fromEntries(Object.entries(proposed).map(([key, to]) => [key, String(to)]));
  editor(
    'Objective and warm floor',
    ['wait_slo_s', ...(Object.keys(draft) as SettingKey[])],
    draft,
  )();
}

function SettingsDialog(props: {
  title: string;
  keys: SettingKey[];
  settings: Settings;
  draft?: Draft;
}) {
  const form = useSettingsForm(props.settings, props.draft);
  return (
    <Dialog
      title={props.title}
      confirm="Save"
      disabled={form.invalid > 0 || form.changed === 0}
      onConfirm={() => form.save().then(() => `${props.title} saved.`)}
    >
      {props.keys.map((key) => (
        <SettingField key={key} name={key} form={form} />
      ))}
    </Dialog>
  );
}
