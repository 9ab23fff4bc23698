import type { SettingKey, Settings } from '@drover/fleet';
import { api } from '../../api/session';
import { Dialog, openDialog } from '../../ui/dialog';
import { toast } from '../../ui/toasts';
import type { Draft } from './draft';
import { SettingField, useSettingsForm } from './form';

/** Values that are filled in but not saved, and what saving them means. */
interface Proposal {
  draft: Draft;
  note: string;
}

const editor = (title: string, keys: SettingKey[], proposal?: Proposal) => () => {
  api()
    .config()
    .then((settings) => openDialog(<SettingsDialog {...{ title, keys, settings, proposal }} />))
    .catch((error: unknown) => toast((error as Error).message, 'bad'));
};

export const editBudget = editor('Budget', [
  'max_dph',
  'max_daily_usd',
  'max_monthly_usd',
  'max_instances',
]);
export const editTarget = editor('Capacity', ['target_proofs_hr', 'min_proofs_hr']);
export const editTokenLimit = editor('Token limit', ['max_daily_tokens']);
export const editImage = editor("Workers' image", ['image']);

export function editObjective(proposed: Record<string, number>, note: string): void {
  const draft = Object.fromEntries(Object.entries(proposed).map(([key, to]) => [key, String(to)]));
  editor('Objective and warm floor', ['wait_slo_s', ...(Object.keys(draft) as SettingKey[])], {
    draft,
    note,
  })();
}

function SettingsDialog(props: {
  title: string;
  keys: SettingKey[];
  settings: Settings;
  proposal?: Proposal;
}) {
  const form = useSettingsForm(props.settings, props.proposal?.draft);
  return (
    <Dialog
      title={props.title}
      confirm="Save"
      disabled={form.invalid > 0 || form.changed === 0}
      onConfirm={() => form.save().then(() => `${props.title} saved.`)}
    >
      {props.proposal && <p>{props.proposal.note}</p>}
      {props.keys.map((key) => (
        <SettingField key={key} name={key} form={form} />
      ))}
    </Dialog>
  );
}
