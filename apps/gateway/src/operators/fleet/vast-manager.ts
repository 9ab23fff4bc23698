import type { BadHost, Dashboard, DashboardRow, StatusRow } from '@drover/api';
import {
  isBid,
  isLive,
  isOutbid,
  mayBeBilling,
  SECOND,
  sum,
  type Instance,
  type Instant,
  type Rental,
} from '@drover/fleet';
import { StreamableFile } from '@nestjs/common';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Market } from '../sources/observations';
import { toTheSecond } from '../times';
import { foreignRentals, listedRental } from './rows';

/** The longest duration that Go can hold, which is what vast-manager shows before a listing. */
const NEVER_LISTED_S = 9_223_372_036.854776;

const JSON_TYPE = 'application/json; charset=utf-8';

const ifSet = (instant: Instant | null | undefined) =>
  instant == null ? undefined : toTheSecond(instant);

const highestRunnerFirst = (instances: readonly Instance[]): Instance[] =>
  instances.toSorted(
    (a, b) => (b.runner_id ?? 0) - (a.runner_id ?? 0) || a.created_at - b.created_at,
  );

/** What is not set is left out of the JSON. */
const statusRow = (instance: Instance): StatusRow => ({
  uuid: instance.uuid,
  label: instance.label,
  runner_id: instance.runner_id ?? 0,
  state: instance.state,
  min_rate: instance.min_rate,
  registered_at: ifSet(instance.registered_at),
  param_done_at: ifSet(instance.params_done_at),
  bench_done_at: ifSet(instance.bench_done_at),
  bench_rate: instance.bench_rate ?? undefined,
  killed_at: ifSet(instance.kill?.at),
  kill_reason: instance.kill?.reason,
  ...(isBid(instance) && { bid: instance.bid, outbid: isOutbid(instance) }),
});

interface Known {
  instances: readonly Instance[];
  bad_hosts: BadHost[];
  market: Market;
  linesOf: (uuid: string) => number;
  now: Instant;
}

export function dashboardOf({ instances, bad_hosts, market, linesOf, now }: Known): StreamableFile {
  const rows: DashboardRow[] = [];
  const billing: DashboardRow[] = [];
  const shown = new Set<Rental | undefined>();
  for (const instance of highestRunnerFirst(instances)) {
    // A killed worker's label may still name a rental that a live one has taken over.
    const found = isLive(instance) || instance.rental ? listedRental(instance, market) : undefined;
    const listed = shown.has(found) ? undefined : found;
    const row = currentRow(instance, listed, linesOf(instance.uuid));
    shown.add(listed);
    rows.push(row);
    if (listed || mayBeBilling(instance)) billing.push(row);
  }
  const unregistered = foreignRentals(instances, market)
    .filter((rental) => !shown.has(rental))
    .map(rentalRow);
  const all = [...rows, ...unregistered];
  const rest: Omit<Dashboard, 'instances'> = {
    bad_hosts,
    summary: summaryOf(all, [...billing, ...unregistered]),
    updated_at: toTheSecond(now),
    vast_cache_age_s:
      market.listed_at === null ? NEVER_LISTED_S : (now - market.listed_at) / SECOND,
  };
  const body = Buffer.concat([
    Buffer.from('{"instances":['),
    ...all.map((row, index) => (index === 0 ? bytesOf(row).subarray(1) : bytesOf(row))),
    Buffer.from(`],${JSON.stringify(rest).slice(1)}`),
  ]);
  return new StreamableFile(body, { type: JSON_TYPE });
}

const rowBytes = new WeakMap<DashboardRow, Buffer>();

/** A row's JSON after a comma, kept for as long as the row is. */
function bytesOf(row: DashboardRow): Buffer {
  const bytes = rowBytes.get(row) ?? Buffer.from(`,${JSON.stringify(row)}`);
  rowBytes.set(row, bytes);
  return bytes;
}

function summaryOf(rows: DashboardRow[], billing: DashboardRow[]): Dashboard['summary'] {
  const inState = (...states: DashboardRow['state'][]) =>
    rows.filter(({ state, outbid }) => !outbid && states.includes(state));
  const total_dph = sum(billing.map(({ dph_total }) => dph_total));
  const total_proofs_hour = sum(inState('running').map(({ bench_rate }) => bench_rate ?? 0));
  return {
    total: rows.length,
    running: inState('running', 'draining').length,
    benching: inState('params_done', 'bench_done').length,
    fetching: inState('registered').length,
    loading: inState('loading').length,
    killed: inState('killed').length,
    total_dph,
    total_proofs_hour,
    avg_price_per_proof: total_proofs_hour > 0 ? total_dph / total_proofs_hour : 0,
    total_gpus: sum(billing.map(({ num_gpus }) => num_gpus)),
  };
}

/** Between two polls few rows change, and making one takes longer than sending it. */
const lastRows = new WeakMap<Instance, { listed: Rental | undefined; row: DashboardRow }>();

function currentRow(instance: Instance, listed: Rental | undefined, lines: number): DashboardRow {
  const last = lastRows.get(instance);
  if (last && last.listed === listed && last.row.log_lines === lines) return last.row;
  const row = instanceRow(instance, listed, lines);
  lastRows.set(instance, { listed, row });
  return row;
}

function instanceRow(instance: Instance, listed: Rental | undefined, lines: number): DashboardRow {
  const { state, rental, bench_rate, machine_id, gpu_name, num_gpus, dph } = instance;
  const machine = hardware(listed ?? rental ?? { machine_id, gpu_name, num_gpus, dph_total: dph });
  return Object.assign(statusRow(instance), machine, {
    state: state === 'launching' ? ('loading' as const) : state,
    price_per_proof: bench_rate ? machine.dph_total / bench_rate : 0,
    has_logs: lines > 0,
    log_lines: lines,
  });
}

const rentalRow = (rental: Rental): DashboardRow => ({
  uuid: '',
  label: rental.label ?? `C.${rental.vast_id}`,
  runner_id: 0,
  state: 'loading',
  min_rate: 0,
  ...hardware(rental),
  price_per_proof: 0,
  has_logs: false,
  log_lines: 0,
});

const hardware = (rental: Partial<Rental>) => ({
  vast_id: rental.vast_id ?? 0,
  host_id: rental.host_id ?? 0,
  machine_id: rental.machine_id ?? 0,
  gpu_name: rental.gpu_name ?? '',
  num_gpus: rental.num_gpus ?? 0,
  dph_total: rental.dph_total ?? 0,
  ssh_cmd: rental.ssh_cmd ?? '',
  public_ip: rental.public_ip ?? '',
  geolocation: rental.geolocation ?? '',
  cpu_ram_mb: rental.cpu_ram_mb ?? 0,
  cpu_util: rental.cpu_util ?? 0,
  gpu_util: rental.gpu_util ?? 0,
  gpu_temp: rental.gpu_temp ?? 0,
  gpu_ram_mb: rental.gpu_ram_mb ?? 0,
  gpu_mem_bw: rental.gpu_mem_bw ?? 0,
  gpu_frac: rental.gpu_frac ?? 0,
  cuda_version: rental.cuda_version ?? 0,
  driver_version: rental.driver_version ?? '',
  inet_down_mbps: rental.inet_down_mbps ?? 0,
  inet_up_mbps: rental.inet_up_mbps ?? 0,
  mem_usage_gb: rental.mem_usage_gb ?? 0,
  mem_limit_gb: rental.mem_limit_gb ?? 0,
  disk_space_gb: rental.disk_space_gb ?? 0,
  reliability: rental.reliability ?? 0,
  start_date: rental.start_date ?? 0,
  status_msg: rental.status_msg ?? '',
});

interface Row {
  runner_id: number;
  json: string;
}

const ROWS_AT_ONCE = 500;

/**
 * vast-manager's /status, highest runner id first. Only each row's text is kept, and it is read
 * and sent a page at a time, so that a long history holds up nothing else in the process.
 */
export async function statusOf(pages: AsyncIterable<Instance[]>): Promise<StreamableFile> {
  const rows: Row[] = [];
  for await (const page of pages) {
    for (const instance of page) {
      const { runner_id } = instance;
      if (runner_id === null) continue;
      rows.push({ runner_id, json: JSON.stringify(statusRow(instance)) });
    }
  }
  rows.sort((a, b) => b.runner_id - a.runner_id);
  const body = Readable.from(asArray(rows), { objectMode: false });
  return new StreamableFile(body, { type: JSON_TYPE });
}

async function* asArray(rows: Row[]): AsyncGenerator<string> {
  yield '[';
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const some = rows.slice(at, at + ROWS_AT_ONCE).map(({ json }) => json);
    yield (at > 0 ? ',' : '') + some.join();
    await nextTurn();
  }
  yield ']';
}
