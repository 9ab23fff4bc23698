import type { Comparison } from '@drover/api';
import { useEffect } from 'react';
import { connection } from '../api/live';
import { useApi } from '../api/queries';
import { api, useRole } from '../api/session';
import { plural } from '../format/figures';
import { timeOfDay, withLocalTimes } from '../format/times';
import { Button } from '../ui/button';
import { Dialog, openDialog } from '../ui/dialog';
import { Loaded, Notice } from '../ui/feedback';
import { useStore } from '../ui/store';
import { setServerTime } from '../ui/time';

/** Why the whole page is out of date, if it is. */
export function useOutage(): string | undefined {
  const { data, error } = useApi('overview');
  return useStore(connection) === 'lost'
    ? 'Connection lost. Reconnecting…'
    : data && error?.message;
}

/** What is true of every view: its figures are old, or the fleet is frozen. */
export function Banners({ outage }: { outage?: string }) {
  const overview = useApi('overview').data;
  const isAdmin = useRole('admin');
  const at = overview?.at;
  useEffect(() => {
    if (at) setServerTime(at);
  }, [at]);

  const asOf = at ? ` What you see is from ${timeOfDay(at)}.` : '';
  const review = <Button onClick={() => openDialog(<UnfreezeDialog />)}>Unfreeze</Button>;
  return (
    <div className="banners stack tight">
      {outage && <Notice tone="warn">{outage + asOf}</Notice>}
      {overview?.frozen && (
        <Notice tone="bad" action={isAdmin && review}>
          <strong>The fleet is frozen:</strong> {withLocalTimes(overview.frozen)}. Drover rents
          nothing, and destroys only what you kill.
        </Notice>
      )}
    </div>
  );
}

function UnfreezeDialog() {
  const comparison = useApi('comparison');
  async function unfreeze() {
    await api().confirm();
    return 'The fleet may act again.';
  }
  return (
    <Dialog title="Unfreeze the fleet?" confirm="Unfreeze" danger onConfirm={unfreeze}>
      <Loaded query={comparison}>{(found) => <Differences {...found} />}</Loaded>
      <p>Drover will rent and destroy again. Make sure that no other Drover runs this fleet.</p>
    </Dialog>
  );
}

function Differences({ listed_at, matching, differences }: Comparison) {
  return (
    <>
      <p>
        {listed_at === null
          ? 'The account cannot be read, so how it differs from the log is unknown.'
          : `The log and the account agree on ${plural(matching, 'rental')}.`}
      </p>
      {differences.map(({ vast_id, uuid, text }) => (
        <p key={uuid ?? vast_id}>
          <strong>{vast_id ?? uuid}</strong> {withLocalTimes(text)}
        </p>
      ))}
    </>
  );
}
