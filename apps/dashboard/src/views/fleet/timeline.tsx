import type { FleetRow, FleetView } from '@drover/api';
import { useMemo } from 'react';
import { paint } from '../../charts/legend';
import { TimeChart, type Series } from '../../charts/time-chart';
import { whole } from '../../format/figures';
import { duration, timeOfDay } from '../../format/times';
import { Card } from '../../ui/layout';
import type { Column } from '../../ui/table';
import { INSTANCE, STATE } from './columns';
import { censusOf, periodOf, spansOf, type Census, type Period } from './spans';
import { STATES, type Phase } from './states';

const labelOf = (state: Phase) => (state === 'killed' ? 'Killed, billing' : STATES[state].label);

const FROM_THE_BOTTOM: Phase[] = [
  'running',
  'draining',
  'bench_done',
  'params_done',
  'registered',
  'launching',
  'outbid',
  'killed',
];

const SERIES = FROM_THE_BOTTOM.map((state): Series<Census> => ({
  name: labelOf(state),
  colour: STATES[state].colour,
  shape: 'area',
  value: (point) => point[state] ?? 0,
}));

export function StateChart(props: {
  view: FleetView;
  marker: number | null;
  onPick: (at: number) => void;
}) {
  const { view, ...picking } = props;
  const census = useMemo(() => censusOf(view), [view]);
  return (
    <Card
      title="Instances by state"
      actions={<span className="muted small">Pick a time to see the fleet as it was</span>}
    >
      <TimeChart
        label="Instances by state"
        points={census}
        series={SERIES}
        format={whole}
        height={150}
        {...picking}
      />
    </Card>
  );
}

export function laneColumns(view: FleetView): Column<FleetRow>[] {
  const period = periodOf(view);
  return [
    { ...INSTANCE, width: 'clamp(150px, 20cqw, 230px)' },
    { ...STATE, from: 'tablet' },
    {
      title: `${duration((period.to - period.from) / 1000)} until ${timeOfDay(period.to)}`,
      cell: (row) => <Lane row={row} period={period} />,
    },
  ];
}

function Lane({ row, period }: { row: FleetRow; period: Period }) {
  const share = (ms: number) => `${(100 * ms) / (period.to - period.from)}%`;
  const spans = spansOf(row, period).map(({ state, from, to }) => {
    const length = Math.min(to, period.to) - from;
    return {
      title: `${labelOf(state)} for ${duration(length / 1000)}`,
      style: {
        ...paint(STATES[state].colour),
        left: share(from - period.from),
        width: share(length),
      },
    };
  });
  return (
    <div className="lane" role="img" aria-label={spans.map(({ title }) => title).join(', ')}>
      {spans.map((span, index) => (
        <span key={index} {...span} />
      ))}
    </div>
  );
}
