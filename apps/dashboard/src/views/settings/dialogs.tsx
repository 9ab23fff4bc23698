import type { SettingKey, Settings } from '@drover/fleet';
import { api } from '../../api/session';
import { Dialog, openDialog } from '../../ui/dialog';
import { toast } from '../../ui/toasts';
import { SettingField, useSettingsForm } from './form';

const editor = (title: string, keys: SettingKey[]) => () => {
  api()
    .config()
    .then((settings) => openDialog(<SettingsDialog {...{ title, keys, settings }} />))
    .catch((error: unknown) => toast((error as Error).message, 'bad'));
};

export const editBudget = editor('Budget', ['max_dph', 'max_daily_usd', 'max_instances']);
export const editTarget = editor('Capacity', ['target_proofs_hr', 'min_proofs_hr']);
export const editImage = editor("Workers' image", ['image']);

function SettingsDialog(props: { title: string; keys: SettingKey[]; settings: Settings }) {
  const form = useSettingsForm(props.settings);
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
