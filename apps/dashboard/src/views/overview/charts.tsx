import type { Overview, SeriesPoint } from '@drover/api';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { read, useBeginning } from '../../api/queries';
import { TimeChart, type Series } from '../../charts/time-chart';
import { rate, usd } from '../../format/figures';
import { instant } from '../../format/times';
import { useChoiceParam } from '../../ui/address';
import { Loaded } from '../../ui/feedback';
import { Choice } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { serverNow } from '../../ui/time';

const HOURS = [
  { value: '1', label: '1h' },
  { value: '6', label: '6h' },
  { value: '24', label: '24h' },
  { value: '168', label: '7d' },
];

const WORK: Series<SeriesPoint>[] = [
  { name: 'Running', colour: 'green', shape: 'area', value: (point) => point.capacity_proofs_hr },
  {
    name: 'Booting',
    colour: 'sky',
    shape: 'area',
    value: (point) => point.projected_proofs_hr - point.capacity_proofs_hr,
  },
  { name: 'Arriving', colour: 'violet', shape: 'line', value: (point) => point.arrivals_per_hr },
  { name: 'Proofs waiting', colour: 'amber', shape: 'line', value: (point) => point.pending },
];

const limit = (name: string, level: number): Series<SeriesPoint> => ({
  name,
  colour: 'grey',
  shape: 'limit',
  value: () => level,
});

export function Charts({ overview }: { overview: Overview }) {
  const [hours, setHours] = useChoiceParam('hours', HOURS, '24');
  const series = useSeries(Number(hours));
  const spent = series.data?.at(-1)?.spent_usd;
  return (
    <>
      <Card
        title="Demand and capacity"
        unit="proofs/h"
        actions={<Choice label="Period" options={HOURS} value={hours} onChange={setHours} />}
      >
        <Loaded query={series}>
          {(points) => (
            <TimeChart
              label="Demand against capacity"
              points={points}
              series={[...WORK, limit('Target', overview.target_proofs_hr)]}
              format={rate}
              height={260}
            />
          )}
        </Loaded>
      </Card>
      <Card
        title="Spend over time"
        unit="$/h"
        actions={<span className="muted small">An estimated {usd(spent)} in this period</span>}
      >
        <Loaded query={series}>
          {(points) => (
            <TimeChart
              label="Dollars per hour against the budget"
              points={points}
              series={[
                { name: 'Billing', colour: 'blue', shape: 'area', value: (point) => point.dph },
                limit('Budget', overview.budget.max_dph),
              ]}
              format={usd}
              height={170}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}

/** A young fleet fills the chart with the time that it has had. */
function useSeries(hours: number) {
  const beginning = useBeginning();
  return useQuery({
    queryKey: ['series', hours, beginning],
    enabled: beginning !== undefined,
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
    async queryFn() {
      const from = Math.max(serverNow() - hours * 3_600_000, beginning ?? 0);
      const { points } = await read('series', { from: new Date(from).toISOString() });
      return points.map((point) => ({ ...point, at: instant(point.time) }));
    },
  });
}
