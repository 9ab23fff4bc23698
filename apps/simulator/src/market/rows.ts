import { diskDph, SECOND, type Instant } from '@drover/fleet';
import type { Auction } from './auction';
import type { Contract } from './contract';
import type { Machine } from './machine';

export type Row = Record<string, unknown>;

interface Prices {
  is_bid: boolean;
  dph_base: number;
  min_bid: number;
}

/** What offers and instances both show of a machine. Its behaviour is not among it. */
function hardware(machine: Machine, diskGb: number, prices: Prices): Row {
  const { offer_id, proofs_hr, pull_ms, params_ms, bench_ms, fault, fault_after_ms, ...shown } =
    machine;
  return {
    ...shown,
    cpu_cores: machine.cpu_cores ?? machine.cpu_cores_effective,
    gpu_total_ram: (machine.gpu_ram ?? 0) * machine.num_gpus,
    gpu_frac: 1,
    gpu_mem_bw: 890,
    reliability2: machine.reliability,
    storage_total_cost: diskDph(machine, diskGb),
    ...prices,
    dph_total: prices.dph_base + diskDph(machine, diskGb),
  };
}

/** A search for bids shows the floor as the price. */
export function offerRow(
  machine: Machine,
  diskGb: number,
  now: Instant,
  { is_bid, min_bid }: Omit<Prices, 'dph_base'>,
): Row {
  return {
    id: machine.offer_id,
    ask_contract_id: machine.offer_id,
    ...hardware(machine, diskGb, {
      is_bid,
      min_bid,
      dph_base: is_bid ? min_bid : machine.dph_base,
    }),
    duration: machine.end_date === null ? null : machine.end_date - now / SECOND,
    external: null,
    rentable: true,
    rented: false,
  };
}

/** Its prices are those of running, even while it is stopped. */
export function instanceRow(contract: Contract, now: Instant, auction: Auction): Row {
  const { id, machine, order, bid, dph_base, resumptions } = contract;
  const prices = { is_bid: bid !== null, dph_base, min_bid: auction.floorOf(machine) };
  const status = contract.statusAt(now);
  const running = status.actual_status === 'running';
  const port = 20_000 + ((id + 1009 * resumptions) % 10_000);
  return {
    id,
    ...hardware(machine, order.disk_gb, prices),
    ...status,
    label: contract.label || null,
    image_uuid: order.image,
    disk_space: order.disk_gb,
    start_date: contract.rented_at / SECOND,
    gpu_util: running ? 87 : null,
    gpu_temp: running ? 68 : null,
    cpu_util: running ? 54 : null,
    mem_usage: running ? 150 : null,
    mem_limit: (machine.cpu_ram ?? 0) / 1000,
    // An address reserved for documentation, with the stray newline that real ones can have.
    public_ipaddr: `203.0.113.${1 + (machine.machine_id % 254)}\n`,
    ssh_host: 'ssh.vast.invalid',
    ssh_port: port,
    ...(running && { ports: { '22/tcp': [{ HostIp: '0.0.0.0', HostPort: String(port) }] } }),
    extra_env: Object.entries(order.env),
    onstart: order.onstart,
    jupyter_token: `jupyter-token-${id}`,
  };
}
