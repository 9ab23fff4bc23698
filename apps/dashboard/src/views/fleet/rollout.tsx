import type { RolloutView } from '@drover/api';
import { useApi } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { plural } from '../../format/figures';
import { capitalised } from '../../format/words';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Loaded, Notice } from '../../ui/feedback';
import { LinkedText } from '../../ui/linked-text';

/** Shown while a roll-out runs, or while there are workers for one to replace. */
export function Rollout() {
  const query = useApi('rollout');
  const isShown = query.data && (query.data.status === 'running' || query.data.outdated.length > 0);
  return isShown && <Loaded query={query}>{(view) => <Progress {...view} />}</Loaded>;
}

function Progress(view: RolloutView) {
  const mayAct = useRole('operator');
  const { status, reason, replaced, outdated } = view;
  const why = <LinkedText text={`${capitalised(reason ?? '').replace(/\.$/, '')}.`} />;
  if (status === 'running') {
    const cancel = (
      <Button onClick={() => openDialog(<CancelDialog />)}>Cancel the roll-out</Button>
    );
    return (
      <Notice tone="info" action={mayAct && cancel}>
        <strong>Rolling out: {plural(replaced, 'worker')} replaced.</strong> {why}
      </Notice>
    );
  }
  const start = <Button onClick={() => openDialog(<StartDialog {...view} />)}>Roll out</Button>;
  const changed = [...new Set(outdated.flatMap(({ settings }) => settings))].join(', ');
  return (
    <Notice tone={status === 'halted' ? 'warn' : 'info'} action={mayAct && start}>
      {plural(outdated.length, 'worker')} launched with another <code>{changed}</code>.{' '}
      {status === 'halted' && (
        <>
          <strong>The last roll-out halted.</strong> {why}
        </>
      )}
    </Notice>
  );
}

function StartDialog({ outdated }: RolloutView) {
  const start = () =>
    api()
      .startRollout()
      .then(({ status }) => `The roll-out is ${status}.`);
  return (
    <Dialog
      title={`Replace ${plural(outdated.length, 'worker')}?`}
      confirm="Roll out"
      onConfirm={start}
    >
      <p>
        One at a time, each gets a successor with today's settings, and drains once that works.
        Every successor's boot is paid for, within the budget and in any mode.
      </p>
    </Dialog>
  );
}

function CancelDialog() {
  const cancel = () =>
    api()
      .cancelRollout()
      .then(({ status }) => `The roll-out is ${status}.`);
  return (
    <Dialog title="Replace no more workers?" confirm="End the roll-out" danger onConfirm={cancel}>
      <p>A successor that is still booting is destroyed. Those that work stay.</p>
    </Dialog>
  );
}
