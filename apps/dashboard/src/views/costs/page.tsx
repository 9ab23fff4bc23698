import type { Costs } from '@drover/api';
import { Receipt } from 'lucide-react';
import { useState } from 'react';
import { useApi } from '../../api/queries';
import { Breakdown } from '../../charts/breakdown';
import { percent, perProof, plural, usd, whole } from '../../format/figures';
import { Empty, Loaded } from '../../ui/feedback';
import { Choice } from '../../ui/fields';
import { Stat } from '../../ui/indicators';
import { Card, Page } from '../../ui/layout';
import { serverNow } from '../../ui/time';
import { byItem, byState } from './parts';
import { CostTables } from './tables';

const DAYS = [
  { value: '1', label: '24h' },
  { value: '7', label: '7d' },
  { value: '30', label: '30d' },
  { value: 'all', label: 'All' },
];

const periodOf = (days: string) => ({
  days,
  since:
    days === 'all' ? undefined : new Date(serverNow() - Number(days) * 86_400_000).toISOString(),
});

export function CostsPage() {
  const [{ days, since }, setPeriod] = useState(() => periodOf('30'));
  return (
    <Page
      title="Costs"
      about="The bills of the instances that ran in this period"
      actions={
        <Choice
          label="Period"
          options={DAYS}
          value={days}
          onChange={(chosen) => setPeriod(periodOf(chosen))}
        />
      }
    >
      <Loaded query={useApi('costs', { since }, { keepPrevious: true })}>
        {(costs) =>
          costs.by_instance.length > 0 ? (
            <>
              <Summary costs={costs} />
              <CostTables costs={costs} since={since} />
            </>
          ) : (
            <div className="card">
              <Empty icon={Receipt} title="Nothing was spent">
                Once an instance is rented, every dollar is listed here by instance, machine and
                day.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Summary({ costs }: { costs: Costs }) {
  const { total_usd, by_state } = costs;
  const wasted = by_state.idle + by_state.failed;
  return (
    <>
      <div className="stats">
        <Stat
          label="Spent"
          value={usd(total_usd)}
          unit={`on ${plural(costs.by_instance.length, 'instance')}`}
        />
        {costs.unknown_usd > 0 && (
          <Stat label="Unknown" value={`≤ ${usd(costs.unknown_usd)}`} unit="more, unobserved" />
        )}
        <Stat label="Proofs" value={whole(costs.proofs)} />
        <Stat label="Cost per proof" value={perProof(costs.usd_per_proof)} />
        <Stat
          label="Idle or failed"
          value={usd(wasted)}
          unit={`${percent((100 * wasted) / total_usd)} of it`}
        />
      </div>
      <div className="columns">
        <Card title="By state">
          <Breakdown parts={byState(by_state)} />
        </Card>
        <Card title="By item">
          <Breakdown parts={byItem(costs.by_item)} />
        </Card>
      </div>
    </>
  );
}
