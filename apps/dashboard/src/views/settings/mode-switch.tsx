import type { Overview } from '@drover/api';
import { Mode } from '@drover/fleet';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { allowedDph, moneyLeft, tightestCap } from '../../format/budget';
import { dph } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { MODES } from '../../format/words';
import { Dialog, openDialog } from '../../ui/dialog';
import { Choice } from '../../ui/fields';
import { Facts } from '../../ui/layout';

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
        onChange={askForMode}
      />
    </div>
  );
}

export const askForMode = (mode: Mode): void => openDialog(<ModeDialog mode={mode} />);

function spending(budget: Overview['budget']): string {
  const { max_dph, tightest, runs_out } = budget;
  const most = `It may spend up to ${dph(allowedDph(budget))} without asking`;
  const why =
    tightest === 'max_dph'
      ? '.'
      : `: that is what ${tightestCap(budget)} allows now. It never goes over ${dph(max_dph)}.`;
  const end = runs_out
    ? ` At the present rate the money runs out on ${dateAndTime(runs_out.at)}, and workers are drained before that.`
    : '';
  return most + why + end;
}

function ModeDialog({ mode }: { mode: Mode }) {
  const budget = useApi('overview').data?.budget;
  async function change() {
    await api().configure({ mode });
    return `The mode is now ${mode}.`;
  }
  return (
    <Dialog title={`Switch to ${mode}?`} confirm="Switch" onConfirm={change}>
      <p>
        {MODES[mode].meaning}{' '}
        {mode === 'auto'
          ? budget && spending(budget)
          : 'Deadlines and the benchmark still end workers that fail.'}
      </p>
      {mode === 'auto' && budget && <Facts facts={moneyLeft(budget)} />}
    </Dialog>
  );
}
