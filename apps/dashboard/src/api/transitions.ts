import type { ApiEvent, FleetRow, FleetView } from '@drover/api';

export type Transition = Extract<ApiEvent, { data: { to: string } }>;

export const isTransition = (event: ApiEvent): event is Transition =>
  event.type.startsWith('drover.instance.') && 'to' in event.data;

/** The fleet with the transitions that it does not hold yet, so that they need not await a fetch. */
export function withTransitions(view: FleetView, transitions: readonly Transition[]): FleetView {
  const news = transitions.filter(({ seq }) => seq > view.seq);
  if (news.length === 0) return view;
  const rows = new Map(view.instances.toReversed().map((row) => [row.uuid, row]));
  for (const event of news) {
    const row = rows.get(event.subject) ?? (event.data.from === null ? newRow(event) : undefined);
    if (row) rows.set(row.uuid, moved(row, event));
  }
  return { ...view, instances: [...rows.values()].reverse() };
}

function moved(row: FleetRow, { time, data }: Transition): FleetRow {
  const isKnown = row.history.some(({ state, at }) => state === data.to && at === time);
  if (isKnown) return row;
  return {
    ...row,
    label: data.label,
    state: data.to,
    entered_at: time,
    deadline: null,
    history: [...row.history, { state: data.to, at: time }],
    ...(data.to === 'registered' && { runner_id: data.runner_id }),
    ...(data.to === 'bench_done' && { bench_rate: data.rate }),
    ...(data.to === 'killed' && {
      kill_cause: data.cause,
      kill_reason: data.reason,
      killed_at: time,
      outbid: false,
      restarting: false,
    }),
  };
}

function newRow({ subject, time, data }: Transition): FleetRow {
  const { label, machine_id, gpu_name, num_gpus, dph } = data;
  const isLaunch = data.to === 'launching';
  return {
    uuid: subject,
    label,
    machine_id,
    gpu_name,
    num_gpus,
    dph,
    bid: (isLaunch ? data.bid : null) ?? null,
    outbid: false,
    restarting: false,
    state: data.to,
    origin: isLaunch ? 'launched' : 'joined',
    billing: isLaunch,
    destroyed: false,
    created_at: time,
    entered_at: time,
    history: [],
    outbid_spells: [],
    spent_usd: 0,
    proofs_done: 0,
    own: 'auth' in data && data.auth === 'own',
    min_rate: 'min_rate' in data ? data.min_rate : 0,
    ...NOT_YET_KNOWN,
  };
}

const NOT_YET_KNOWN = {
  vast_id: null,
  outbid_at: null,
  min_bid: null,
  runner_id: null,
  bench_rate: null,
  proofs_failed: null,
  measured_rate: null,
  proof_kinds: null,
  suspended: null,
  kill_cause: null,
  kill_reason: null,
  killed_at: null,
  ended_at: null,
  held_until: null,
  deadline: null,
  heard_at: null,
  prover_up: null,
  busy: null,
  gpu_util: null,
  gpu_temp: null,
  mem_usage_gb: null,
  mem_limit_gb: null,
  status_msg: null,
  geolocation: null,
  ssh_cmd: null,
};
