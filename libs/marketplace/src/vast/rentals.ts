import { instanceOfToken, tokenHash } from '@drover/config';
import { diskDph, parseRentalLabel, type Rental } from '@drover/fleet';
import { isIP } from 'node:net';
import { redact } from './redact';
import { identifier, isRow, real, text, type Row } from './row';

/** Copies named fields only, so a secret that vast.ai adds to its rows cannot come along. */
export function toRental(row: unknown): Rental | null {
  if (!isRow(row)) return null;
  const vast_id = identifier(row.id);
  if (vast_id === null) return null;
  return {
    vast_id,
    machine_id: identifier(row.machine_id),
    host_id: identifier(row.host_id),
    gpu_name: text(row.gpu_name),
    num_gpus: real.gpus(row.num_gpus),
    dph_total: real.dph(row.dph_total),
    disk_dph: diskPrice(row),
    inet_down_cost: real.usdPerGb(row.inet_down_cost),
    start_date: real.start(row.start_date),
    end_date: real.epochSeconds(row.end_date),
    geolocation: text(row.geolocation),
    cpu_name: text(row.cpu_name),
    cpu_ram_mb: real.megabytes(row.cpu_ram),
    gpu_ram_mb: real.megabytes(row.gpu_ram),
    ssh_cmd: sshCommand(row),
    public_ip: publicIp(row),
    ...launchTerms(row),
    label: text(row.label),
    image: text(row.image_uuid, 1024) ?? text(row.image, 1024),
    ...(typeof row.is_bid === 'boolean' && { is_bid: row.is_bid }),
    dph_base: real.dph(row.dph_base),
    min_bid: real.dph(row.min_bid),
    actual_status: text(row.actual_status),
    intended_status: text(row.intended_status),
    cur_state: text(row.cur_state),
    next_state: text(row.next_state),
    status_msg: statusMessage(row),
    cpu_util: real.large(row.cpu_util),
    gpu_util: real.small(row.gpu_util),
    gpu_temp: real.small(row.gpu_temp),
    gpu_mem_bw: real.large(row.gpu_mem_bw),
    gpu_frac: real.fraction(row.gpu_frac),
    cuda_version: real.small(row.cuda_max_good),
    driver_version: text(row.driver_version),
    inet_down_mbps: real.large(row.inet_down),
    inet_up_mbps: real.large(row.inet_up),
    mem_usage_gb: real.large(row.mem_usage),
    mem_limit_gb: real.large(row.mem_limit),
    disk_space_gb: real.large(row.disk_space),
    reliability: real.fraction(row.reliability) ?? real.fraction(row.reliability2),
  };
}

/** vast.ai gives the variables as pairs, or as an object. */
const variablesOf = ({ extra_env: env }: Row): unknown[][] =>
  Array.isArray(env)
    ? env.map((pair): unknown[] => (Array.isArray(pair) ? pair : [null, pair]))
    : Object.entries(isRow(env) ? env : {});

/** What a log that missed the launch needs in order to take the worker on. */
function launchTerms(row: Row): Pick<Rental, 'token_sha256' | 'min_rate' | 'worker_url'> {
  const variable = (name: string) => variablesOf(row).find(([key]) => key === name)?.[1];
  const token = text(variable('DROVER_TOKEN')) ?? '';
  // A token that a person chose could be guessed from its hash.
  if (instanceOfToken(token) !== parseRentalLabel(text(row.label))?.uuid) return {};
  const url = text(variable('DROVER_WORKER_URL')) ?? '';
  return {
    token_sha256: tokenHash(token),
    min_rate: real.large(variable('MIN_RATE')),
    // The rest of it may hold a password.
    worker_url: URL.canParse(url) ? new URL(url).origin : null,
  };
}

/** What the container's own output might repeat. */
export function secretsOf(row: Row): string[] {
  const values = variablesOf(row).map(([, value]) => value);
  return [...values, row.onstart, row.jupyter_token].filter((value) => typeof value === 'string');
}

/** Hiding costs the text's length times the number of secrets, so the text is cut first. */
function statusMessage(row: Row): string | null {
  const message = text(row.status_msg, 8000);
  return message && text(redact(message, secretsOf(row)), 2000);
}

function diskPrice(row: Row): number | null {
  const storage_cost = real.usdPerGbMonth(row.storage_cost);
  const diskGb = real.large(row.disk_space);
  const computed =
    storage_cost === null || diskGb === null ? null : diskDph({ storage_cost }, diskGb);
  return real.dph(row.storage_total_cost) ?? real.dph(computed);
}

function publicIp(row: Row): string | null {
  const address = text(row.public_ipaddr);
  return address && isIP(address) ? address : null;
}

/** People paste this into a shell, so it is built from an address and a number, or not at all. */
function sshCommand(row: Row): string | null {
  const mappings = isRow(row.ports) ? row.ports['22/tcp'] : null;
  const mapping: unknown = Array.isArray(mappings) ? mappings[0] : null;
  const directPort = isRow(mapping) ? identifier(mapping.HostPort) : null;
  const address = publicIp(row);
  const [host, port] =
    address && directPort ? [address, directPort] : [text(row.ssh_host), identifier(row.ssh_port)];
  return host && port && /^\w[\w.:-]*$/.test(host) ? `ssh -p ${port} root@${host}` : null;
}
