import { span, type Client, type FleetRow, type FleetView, type Overview } from '@drover/api';
import { plural, roundedBid, usd } from '@drover/fleet';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { pastTime } from '../../terminal/arguments';
import { command, type JsonOption, type Result } from '../../terminal/command';
import { gpus, perProof, rate, shortUuid, timeBetween, timestamp } from '../../terminal/format';
import { colors, Styled, type Line } from '../../terminal/output';
import { pairs, table, tableOr, truncated, type Column } from '../../terminal/table';

interface Options extends JsonOption {
  all?: boolean;
  at?: string;
}

export const statusCommand = (): Command =>
  command(
    'status',
    'Show the work, the cost, the fleet and what needs you',
    'status',
    'status --all --at 2h',
  )
    .option('-a, --all', 'also list what ended in the last day')
    .option('--at <time>', 'the fleet as it was then, or that long ago', pastTime)
    .action(withApi(status));

async function status(api: Client, { all, at, json }: Options): Promise<Result> {
  const [fleet, overview] = await Promise.all([
    api.fleet({ at }),
    json || at ? null : api.overview(),
  ]);
  const shown = fleet.instances.filter(({ destroyed }) => all || !destroyed);
  const hidden = fleet.instances.length - shown.length;
  const sections = [
    overview ? presentSummary(overview) : pastSummary(fleet),
    [
      ...instanceTable(shown, fleet.at),
      ...(hidden > 0
        ? [Styled.of(`${hidden} more ended in the last day: --all lists them.`, colors.dim)]
        : []),
    ],
    rentalTable(fleet.unmanaged, [
      { title: 'unmanaged', cell: ({ vast_id }) => vast_id },
      { title: 'label', cell: ({ label }) => truncated(label) },
    ]),
    rentalTable(fleet.other_fleets, [
      { title: 'other fleet', cell: ({ fleet_id }) => fleet_id },
      { title: 'rental', cell: ({ vast_id }) => vast_id },
    ]),
    overview ? attention(overview) : [],
  ];
  const text = sections.filter((lines) => lines.length > 0).flatMap((lines) => ['', ...lines]);
  return { json: fleet, text: text.slice(1) };
}

const capacityOf = (fleet: FleetView | Overview): string =>
  `${fleet.capacity_proofs_hr.toFixed(0)} proofs/h working, ` +
  `${fleet.projected_proofs_hr.toFixed(0)} projected, target ${fleet.target_proofs_hr}`;

const pastSummary = (fleet: FleetView): Line[] =>
  pairs([
    ['At', timestamp(fleet.at)],
    ['Capacity', capacityOf(fleet)],
    ['Cost', `${usd(fleet.total_dph)}/h`],
  ]);

function presentSummary(overview: Overview): Line[] {
  const { total_dph, max_dph, spent_today_usd, max_daily_usd, credit_usd } = overview.budget;
  const { spent_month_usd, max_monthly_usd, runs_out } = overview.budget;
  const { winning, outbid } = overview.bids;
  const each = perProof(overview.usd_per_proof);
  const cost = [
    `${usd(total_dph)}/h of ${usd(max_dph)}`,
    `${usd(spent_today_usd)} today${max_daily_usd === null ? '' : ` of ${usd(max_daily_usd)}`}`,
    max_monthly_usd !== null && `${usd(spent_month_usd)} this month of ${usd(max_monthly_usd)}`,
    each && `${each} a proof`,
    credit_usd !== null && `${usd(credit_usd)} of credit`,
  ];
  return pairs([
    ['Mode', overview.mode],
    ['Demand', demandOf(overview)],
    ['Capacity', capacityOf(overview)],
    [
      'Bids',
      winning + outbid > 0
        ? `${winning} winning, ${outbid} outbid${outbid > 0 ? ' (which the budget counts in full)' : ''}`
        : null,
    ],
    ['Cost', cost.filter(Boolean).join(', ')],
    ['Runs out', runs_out && `${runs_out.cap} at ${timestamp(runs_out.at)}, at this rate`],
    ['Tokens', tokensOf(overview.budget)],
  ]);
}

function tokensOf({ tokens_today, max_daily_tokens }: Overview['budget']): Line | null {
  if (tokens_today === 0) return null;
  const used = `${tokens_today} today${max_daily_tokens === null ? '' : ` of ${max_daily_tokens}`}`;
  return tokens_today < (max_daily_tokens ?? Infinity)
    ? used
    : Styled.of(`${used}, so the planner decides`, colors.yellow);
}

function demandOf({ demand, at }: Overview): Line {
  const { pending, running, oldest_wait_s, observed_at, stale } = demand;
  if (observed_at === null) return 'unknown';
  const waiting = oldest_wait_s ? `, the oldest waiting for ${span(oldest_wait_s)}` : '';
  const figures = `${pending ?? '?'} pending, ${running ?? '?'} running${waiting}`;
  return stale
    ? Styled.of(`${figures} (stale: ${timeBetween(observed_at, at)} old)`, colors.yellow)
    : figures;
}

const BID: Column<FleetRow> = { title: 'bid', cell: ({ bid }) => bid?.toFixed(3), right: true };

const instanceTable = (rows: FleetRow[], now: string): Line[] =>
  tableOr('No instances.', rows, [
    { title: 'uuid', cell: ({ uuid }) => shortUuid(uuid) },
    { title: 'label', cell: ({ label }) => truncated(label) },
    { title: 'state', cell: stateOf },
    { title: 'for', cell: (row) => timeBetween(row.outbid_at ?? row.entered_at, now), right: true },
    { title: 'machine', cell: ({ machine_id }) => machine_id, right: true },
    { title: 'gpu', cell: (row) => truncated(gpus(row)) },
    {
      title: '$/h',
      cell: ({ dph, own }) => (dph > 0 ? dph.toFixed(3) : own ? 'own' : null),
      right: true,
    },
    ...(rows.some(({ bid }) => bid !== null) ? [BID] : []),
    { title: 'proofs/h', cell: (row) => rate(row.measured_rate ?? row.bench_rate), right: true },
    { title: 'note', cell: (row) => noteOf(row, now) },
  ]);

const COLORS = { running: colors.green, draining: colors.yellow, killed: colors.dim };

const stateOf = ({ state, outbid }: FleetRow): Line =>
  outbid
    ? Styled.of('outbid', colors.yellow)
    : Styled.of(state, state in COLORS ? COLORS[state as keyof typeof COLORS] : colors.cyan);

function noteOf(row: FleetRow, now: string): Line | null {
  const { state, billing, kill_cause, kill_reason, held_until, deadline, prover_up, busy } = row;
  if (state === 'killed') {
    const why = `${kill_cause ?? ''}: ${kill_reason ?? ''}`;
    return billing ? Styled.of(`STILL BILLING, ${why}`, colors.red) : why;
  }
  if (row.suspended) return Styled.of(`suspended: ${row.suspended}`, colors.red);
  if (held_until) return `held for ${timeBetween(now, held_until)}`;
  const countdown = deadline && `deadline in ${timeBetween(now, deadline.at)}`;
  if (row.outbid) {
    const floor = row.min_bid && `min bid ${roundedBid(row.min_bid).toFixed(3)}`;
    return ['pays for its disk only', floor, countdown].filter(Boolean).join(', ');
  }
  if (row.restarting) return ['restarting', countdown].filter(Boolean).join(', ');
  if (state !== 'running') return countdown;
  if (prover_up === false)
    return Styled.of(`prover down, ${countdown ?? 'no deadline'}`, colors.red);
  if (prover_up === null) return 'no heartbeat yet';
  return busy === false ? 'idle' : 'busy';
}

type Rental = Pick<FleetView['unmanaged'][number], 'gpu_name' | 'num_gpus' | 'dph' | 'status'>;

const rentalTable = <Row extends Rental>(rows: Row[], first: Column<Row>[]): Line[] =>
  rows.length === 0
    ? []
    : table(rows, [
        ...first,
        { title: 'gpu', cell: (row) => truncated(gpus(row)) },
        { title: '$/h', cell: ({ dph }) => dph?.toFixed(3), right: true },
        { title: 'status', cell: ({ status }) => status },
      ]);

function attention({ frozen, budget, open_alerts, pending_actions, setup }: Overview): Line[] {
  const urgent = [
    frozen && `Frozen: ${frozen}. Check the fleet, then run \`drover confirm\`.`,
    budget.breach && `Over budget: ${budget.breach}.`,
  ];
  const waiting = [
    open_alerts > 0 && `${plural(open_alerts, 'alert')} to read: \`drover alerts\`.`,
    pending_actions > 0 && `${plural(pending_actions, 'action')} to approve: \`drover actions\`.`,
  ];
  const toSet = setup.filter(({ done, key }) => !done && key !== 'mode').map(({ key }) => key);
  return [
    ...urgent.flatMap((line) => (line ? Styled.of(line, colors.red) : [])),
    ...waiting.flatMap((line) => (line ? Styled.of(line, colors.yellow) : [])),
    ...(toSet.length > 0 ? [`Still to set: ${toSet.join(', ')}. \`drover doctor\` says how.`] : []),
  ];
}
