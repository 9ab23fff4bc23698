import type { FleetView } from '@drover/api';
import { sum } from '@drover/fleet';
import { History } from 'lucide-react';
import { useApi } from '../../api/queries';
import { dph, plural, rate } from '../../format/figures';
import { instant } from '../../format/times';
import { dotted } from '../../format/words';
import { Button } from '../../ui/button';
import { Loaded, Notice } from '../../ui/feedback';
import { Badge } from '../../ui/indicators';
import { Page, Tabs } from '../../ui/layout';
import { serverNow } from '../../ui/time';
import './fleet.css';
import { KilledInstances } from './history';
import { Instances } from './instances';
import { Rollout } from './rollout';
import { isLive, isStillBilling } from './states';
import { TimeTravel, usePastTime } from './time-travel';
import { StateChart } from './timeline';
import { UnmanagedRentals } from './unmanaged';
import { useFleet } from './use-fleet';

/** A destroy takes a few seconds even when all is well. Its row is red from the first. */
const USUAL_DESTROY_MS = 10_000;

export function FleetPage({ tab }: { tab?: string }) {
  const [pastTime, setPastTime] = usePastTime();
  const canLookBack = tab !== 'unmanaged' && tab !== 'history';
  const isPast = pastTime !== null && canLookBack;
  const live = useFleet();
  const past = useApi(
    'fleet',
    { at: new Date(pastTime ?? 0).toISOString() },
    { enabled: isPast, keepPrevious: true, settled: true },
  );
  const fleet = isPast ? past : live;
  const unmanaged = live.data?.unmanaged.length ?? 0;

  return (
    <Page
      title="Fleet"
      about={fleet.data && summaryOf(fleet.data)}
      actions={
        canLookBack && (
          <Button
            icon={History}
            aria-pressed={isPast}
            onClick={() => setPastTime(isPast ? null : serverNow())}
          >
            {isPast ? 'Back to now' : 'Look back'}
          </Button>
        )
      }
    >
      {isPast && <TimeTravel at={pastTime} onChange={setPastTime} />}
      {!isPast && live.data && <StillBilling view={live.data} />}
      {!isPast && <Rollout />}
      <Tabs
        label="Fleet"
        tabs={[
          { href: '/fleet', label: 'Instances' },
          { href: '/fleet/timeline', label: 'Timeline' },
          { href: '/fleet/history', label: 'History' },
          {
            href: '/fleet/unmanaged',
            label: 'Unmanaged',
            badge: unmanaged > 0 && <Badge>{unmanaged}</Badge>,
          },
        ]}
      />
      {tab === 'timeline' && live.data && (
        <StateChart view={live.data} marker={pastTime} onPick={setPastTime} />
      )}
      {tab === 'history' ? (
        <KilledInstances />
      ) : (
        <Loaded query={fleet}>
          {(view) =>
            tab === 'unmanaged' ? (
              <UnmanagedRentals view={view} />
            ) : (
              <Instances view={view} isPast={isPast} asLanes={tab === 'timeline'} />
            )
          }
        </Loaded>
      )}
    </Page>
  );
}

const summaryOf = (view: FleetView): string =>
  dotted(
    plural(view.instances.filter(isLive).length, 'live instance'),
    `${rate(view.capacity_proofs_hr)} proofs/h`,
    dph(view.total_dph),
  );

function StillBilling({ view }: { view: FleetView }) {
  const stuck = view.instances.filter(
    (row) => isStillBilling(row) && instant(view.at) - instant(row.entered_at) > USUAL_DESTROY_MS,
  );
  if (stuck.length === 0) return null;
  return (
    <Notice tone="bad">
      <strong>
        {plural(stuck.length, 'instance')} killed but still billing, at{' '}
        {dph(sum(stuck.map((row) => row.dph)))}.
      </strong>{' '}
      Drover keeps trying until vast.ai confirms the end of each rental.
    </Notice>
  );
}
