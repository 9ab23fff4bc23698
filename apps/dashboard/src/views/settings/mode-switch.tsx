import { Mode } from '@drover/fleet';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { dph } from '../../format/figures';
import { MODES } from '../../format/words';
import { Dialog, openDialog } from '../../ui/dialog';
import { Choice } from '../../ui/fields';

const OPTIONS = Mode.options.map((value) => ({ value, label: MODES[value].label }));

export function ModeSwitch() {
  const overview = useApi('overview').data;
  const isAdmin = useRole('admin');
  if (!overview) return null;
  return (
    <div className="row" title={MODES[overview.mode].meaning}>
      <span className="muted" aria-hidden>
        Mode
      </span>
      <Choice
        label="Mode"
        options={OPTIONS}
        value={overview.mode}
        disabled={!isAdmin}
        onChange={(mode) => openDialog(<ModeDialog mode={mode} budget={overview.budget.max_dph} />)}
      />
    </div>
  );
}

function ModeDialog({ mode, budget }: { mode: Mode; budget: number }) {
  async function change() {
    await api().configure({ mode });
    return `The mode is now ${mode}.`;
  }
  return (
    <Dialog title={`Switch to ${mode}?`} confirm="Switch" onConfirm={change}>
      <p>
        {MODES[mode].meaning}{' '}
        {mode === 'auto'
          ? `It may spend up to ${dph(budget)} without asking.`
          : 'Deadlines and the benchmark still end workers that fail.'}
      </p>
    </Dialog>
  );
}
