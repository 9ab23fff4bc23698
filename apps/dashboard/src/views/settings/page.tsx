import { SETTING_KEYS, settingInfo, type Settings, type SettingKey } from '@drover/fleet';
import { useApi, useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { plural } from '../../format/figures';
import { Button } from '../../ui/button';
import { keptEdits } from '../../ui/edits';
import { Loaded } from '../../ui/feedback';
import { Card, Page, Tabs } from '../../ui/layout';
import { SettingField, useSettingsForm } from './form';
import { KillAll } from './kill-all';
import { ModeSwitch } from './mode-switch';
import { Runbook, useRunbookForm } from './runbook';
import './settings.css';
import { Tokens } from './tokens';

const groupOf = (key: SettingKey) => settingInfo(key).group;

/** The mode has a switch of its own. */
const GROUPS = [...new Set(SETTING_KEYS.map(groupOf))].filter((group) => group !== 'Mode');

const EDITS = keptEdits('/settings', 'Your changes to the settings are not saved.');

const TABS = [
  { href: '/settings', label: 'Settings' },
  { href: '/settings/tokens', label: 'Tokens' },
];

export function SettingsPage({ tab }: { tab?: string }) {
  const isAdmin = useRole('admin');
  return (
    <Page title="Settings" actions={<ModeSwitch />}>
      {isAdmin && <Tabs label="Settings" tabs={TABS} />}
      {tab === 'tokens' ? <Tokens /> : <General />}
    </Page>
  );
}

function General() {
  const mayAct = useRole('operator');
  return (
    <>
      <Loaded query={useApi('config')}>{(settings) => <Form settings={settings} />}</Loaded>
      {mayAct && <KillAll />}
    </>
  );
}

function Form({ settings }: { settings: Settings }) {
  const form = useSettingsForm(settings, {}, EDITS);
  const runbook = useRunbookForm();
  const unsaved = form.touched + runbook.changed;
  const save = useCommand(() => Promise.all([form.save(), runbook.save()]), 'Changes saved.');
  function discard() {
    form.discard();
    runbook.discard();
  }
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        save.onClick();
      }}
    >
      {GROUPS.map((group) => (
        <Card key={group} title={group}>
          <div className="settings">
            {SETTING_KEYS.filter((key) => groupOf(key) === group).map((key) => (
              <SettingField key={key} name={key} form={form} />
            ))}
          </div>
        </Card>
      ))}
      <Runbook form={runbook} />
      {unsaved > 0 && (
        <div className="save-bar row">
          <span className="toned" data-tone={form.invalid > 0 ? 'bad' : 'neutral'}>
            {form.invalid > 0
              ? `${plural(form.invalid, 'value')} to mend`
              : plural(unsaved, 'unsaved change')}
          </span>
          <Button onClick={discard}>Discard</Button>
          <Button type="submit" variant="primary" disabled={save.disabled || form.invalid > 0}>
            Save changes
          </Button>
        </div>
      )}
    </form>
  );
}
