import { place, type FleetRow } from '@drover/api';
import { State } from '@drover/fleet';
import { Terminal } from 'lucide-react';
import { Link } from 'wouter';
import {
  bidUsd,
  celsius,
  dph,
  gigabytes,
  percent,
  rate,
  UNKNOWN,
  usd,
  whole,
} from '../../format/figures';
import { dateAndTime, duration, instant } from '../../format/times';
import { dotted, gpus, KILL_CAUSES, nameOf } from '../../format/words';
import { CopyButton } from '../../ui/button';
import { Lines, type Column } from '../../ui/table';
import { Ago, Countdown } from '../../ui/time';
import { isLive, isStillBilling, StateBadge } from './states';

const HOT_CELSIUS = 85;

const priceOf = (row: FleetRow): string => (row.outbid ? 'disk only' : dph(row.dph));

export const INSTANCE: Column<FleetRow> = {
  title: 'Instance',
  sortBy: nameOf,
  cell: (row) => (
    <Lines
      below={dotted(
        row.own && 'Own',
        row.bid !== null && `Bid ${bidUsd(row.bid)}`,
        gpus(row),
        place(row.geolocation),
      )}
    >
      <Link href={`/instances/${row.uuid}`}>{nameOf(row)}</Link>{' '}
      <span className="narrow-only muted small">{priceOf(row)}</span>
    </Lines>
  ),
};

export const STATE: Column<FleetRow> = {
  title: 'State',
  width: 148,
  // What is killed and still costs money comes first.
  sortBy: (row) => (isStillBilling(row) ? -1 : State.options.indexOf(row.state)),
  cell: (row) => <StateBadge row={row} />,
};

/** `pastTime` is the time that the rows are of, unless they are live. */
export const fleetColumns = (pastTime: number | null): Column<FleetRow>[] => [
  INSTANCE,
  {
    ...STATE,
    cell: (row) => (
      <>
        <StateBadge row={row} />
        <div className="narrow-only line muted small">
          <BriefOutlook row={row} pastTime={pastTime} />
        </div>
      </>
    ),
  },
  {
    title: 'Deadline or cause',
    from: 'tablet',
    sortBy: (row) => row.deadline?.at,
    cell: (row) => <Outlook row={row} pastTime={pastTime} />,
  },
  {
    title: 'Proofs/h',
    kind: 'figure',
    width: 84,
    from: 'tablet',
    sortBy: (row) => row.measured_rate ?? row.bench_rate,
    cell: ({ measured_rate, bench_rate, min_rate }) => (
      <Lines below={measured_rate === null ? `min ${rate(min_rate)}` : 'measured'}>
        {rate(measured_rate ?? bench_rate)}
      </Lines>
    ),
  },
  {
    title: 'Price',
    kind: 'figure',
    width: 104,
    from: 'tablet',
    sortBy: (row) => row.dph,
    cell: (row) => <Lines below={`est. ${usd(row.spent_usd)}`}>{priceOf(row)}</Lines>,
  },
  gauge(
    'GPU',
    (row) => row.gpu_util,
    (row) => percent(row.gpu_util),
  ),
  gauge(
    'Temp',
    (row) => row.gpu_temp,
    ({ gpu_temp }) => (
      <span className="toned" data-tone={(gpu_temp ?? 0) >= HOT_CELSIUS ? 'bad' : undefined}>
        {celsius(gpu_temp)}
      </span>
    ),
  ),
  {
    ...gauge(
      'RAM',
      (row) => row.mem_usage_gb,
      (row) => `${whole(row.mem_usage_gb)} / ${gigabytes(row.mem_limit_gb)}`,
    ),
    width: 112,
  },
  {
    title: 'Started',
    kind: 'figure',
    width: 88,
    from: 'desktop',
    sortBy: (row) => row.created_at,
    cell: (row) => (
      <span className="muted">
        {pastTime === null ? (
          <Ago time={row.created_at} />
        ) : (
          `${duration((pastTime - instant(row.created_at)) / 1000, 1)} earlier`
        )}
      </span>
    ),
  },
  {
    title: 'SSH',
    kind: 'actions',
    width: 48,
    from: 'tablet',
    cell: (row) => <CopySsh row={row} />,
  },
];

function gauge(
  title: string,
  reading: (row: FleetRow) => number | null,
  cell: Column<FleetRow>['cell'],
): Column<FleetRow> {
  const current = (row: FleetRow) => (isLive(row) && !row.outbid ? reading(row) : null);
  return {
    title,
    kind: 'figure',
    width: 64,
    from: 'laptop',
    sortBy: current,
    cell: (row) => (current(row) === null ? <span className="muted">{UNKNOWN}</span> : cell(row)),
  };
}

export function CopySsh({ row }: { row: FleetRow }) {
  if (!row.ssh_cmd || row.destroyed) return null;
  return <CopyButton text={row.ssh_cmd} label="Copy the SSH command" icon={Terminal} />;
}

const AWAITED: Partial<Record<string, string>> = {
  register_timeout_s: 'to register',
  params_timeout_s: 'to fetch its parameters',
  bench_timeout_s: 'to benchmark and start',
  heartbeat_timeout_s: 'for its next heartbeat',
  drain_timeout_s: 'to finish its work',
  outbid_timeout_s: 'to resume',
};

export const awaited = (deadline: NonNullable<FleetRow['deadline']>): string | undefined =>
  AWAITED[deadline.setting];

function Outlook({ row, pastTime }: { row: FleetRow; pastTime: number | null }) {
  const { kill_cause, held_until, deadline } = row;
  if (kill_cause) return <Lines below={row.kill_reason}>{KILL_CAUSES[kill_cause]}</Lines>;
  if (held_until) return <Lines below={`until ${dateAndTime(held_until)}`}>Held</Lines>;
  if (!deadline) return <span className="muted">{UNKNOWN}</span>;
  const isDown = row.state === 'running' && row.prover_up === false && !row.restarting;
  return (
    <Lines
      below={
        isDown ? (
          <span className="toned" data-tone="bad">
            Its prover is down
          </span>
        ) : (
          awaited(deadline)
        )
      }
    >
      <TimeLeft until={deadline.at} pastTime={pastTime} />
    </Lines>
  );
}

function BriefOutlook({ row, pastTime }: { row: FleetRow; pastTime: number | null }) {
  const { kill_cause, held_until, deadline } = row;
  if (kill_cause) return KILL_CAUSES[kill_cause];
  const until = held_until ?? deadline?.at;
  if (!until) return null;
  const left = <TimeLeft until={until} pastTime={pastTime} />;
  return held_until ? <>Held for {left}</> : <>{left} to its deadline</>;
}

function TimeLeft({ until, pastTime }: { until: string; pastTime: number | null }) {
  return pastTime === null ? (
    <Countdown to={until} />
  ) : (
    duration((instant(until) - pastTime) / 1000)
  );
}
