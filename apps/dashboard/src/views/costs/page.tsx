import { marketInWords, roundedCosts, type Costs } from '@drover/api';
import { Receipt } from 'lucide-react';
import { useApi } from '../../api/queries';
import { Breakdown } from '../../charts/breakdown';
import { percent, perProof, plural, usd, whole } from '../../format/figures';
import { Empty, Loaded, Notice } from '../../ui/feedback';
import { Stat } from '../../ui/indicators';
import { Card, Page } from '../../ui/layout';
import { byItem, byState } from './parts';
import { PeriodChoice, PeriodFields, periodOf, useChosenPeriod } from './period';
import { CostTables } from './tables';

export function CostsPage() {
  const [chosen, choose] = useChosenPeriod();
  const period = periodOf(chosen);
  return (
    <Page
      title="Costs"
      about="Every sum is Drover's estimate, unless it is marked as billed"
      actions={<PeriodChoice chosen={chosen} onChange={choose} />}
    >
      <PeriodFields chosen={chosen} onChange={choose} />
      <Loaded query={useApi('costs', period, { keepPrevious: true })}>
        {(costs) =>
          costs.by_instance.length > 0 ? (
            <>
              <Summary costs={roundedCosts(costs)} />
              <CostTables costs={roundedCosts(costs)} period={period} />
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
          label="Estimate"
          value={usd(total_usd)}
          unit={`for ${plural(costs.by_instance.length, 'instance')}`}
        />
        <Stat label="Billed by vast.ai" value={usd(costs.billed_usd)} unit={unbilledIn(costs)} />
        {costs.unknown_usd > 0 && (
          <Stat label="Unknown" value={`≤ ${usd(costs.unknown_usd)}`} unit="more, unobserved" />
        )}
        <Stat label="Proofs" value={whole(costs.proofs)} />
        <Stat label="Cost per proof" value={perProof(costs.usd_per_proof)} unit="estimated" />
        <Stat
          label="Idle or failed"
          value={usd(wasted)}
          unit={`${percent((100 * wasted) / total_usd)} of the estimate`}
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
      {costs.market && (
        <Notice tone="info">
          <strong>The proof market.</strong> {marketInWords(costs.market)}
        </Notice>
      )}
    </>
  );
}

function unbilledIn({ billed_usd, unbilled_usd }: Costs): string {
  if (billed_usd === null) return 'no charge read yet';
  return unbilled_usd >= 0.005 ? `and about ${usd(unbilled_usd)} not yet shown` : 'so far';
}
