import { useEffect } from 'react';
import { connection } from '../api/live';
import { useApi } from '../api/queries';
import { api, useIsAdmin } from '../api/session';
import { timeOfDay } from '../format/times';
import { Button } from '../ui/button';
import { Dialog, openDialog } from '../ui/dialog';
import { Notice } from '../ui/feedback';
import { useStore } from '../ui/store';
import { setServerTime } from '../ui/time';

/** What is true of every view: its figures are old, or the fleet is frozen. */
export function Banners() {
  const { data: overview, error } = useApi('overview');
  const isLost = useStore(connection) === 'lost';
  const isAdmin = useIsAdmin();
  const at = overview?.at;
  useEffect(() => {
    if (at) setServerTime(at);
  }, [at]);

  const asOf = at ? ` What you see is from ${timeOfDay(at)}.` : '';
  const review = <Button onClick={() => openDialog(<UnfreezeDialog />)}>Unfreeze</Button>;
  return (
    <div className="banners stack tight">
      {isLost && (
        <Notice tone="warn">
          <strong>Connection lost.</strong> Reconnecting…{asOf}
        </Notice>
      )}
      {!isLost && overview && error && <Notice tone="warn">{error.message + asOf}</Notice>}
      {overview?.frozen && (
        <Notice tone="bad" action={isAdmin && review}>
          <strong>The fleet is frozen: nothing is rented or destroyed.</strong> {overview.frozen}
        </Notice>
      )}
    </div>
  );
}

function UnfreezeDialog() {
  async function unfreeze() {
    await api().confirm();
    return 'The fleet may act again.';
  }
  return (
    <Dialog title="Unfreeze the fleet?" confirm="Unfreeze" danger onConfirm={unfreeze}>
      <p>
        Drover will rent and destroy again, trusting its own records. Compare the fleet with your
        vast.ai account first.
      </p>
    </Dialog>
  );
}
