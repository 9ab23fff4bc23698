import type { EventData, FleetEvent } from '../events';
import { isOvercharge, type Audit } from '../model/charge';
import { sum } from '../model/figures';
import type { Actor, KillCause } from '../model/lifecycle';
import { DAY, timeOf, type Instant } from '../model/time';
import {
  hardwareKey,
  measurementsIn,
  NO_RECORD,
  withSample,
  type Measurement,
  type Sample,
  type TrackRecord,
} from './track-record';

export interface MachineResult extends TrackRecord {
  gpu_name: string;
  num_gpus: number;
  best_rate: number | null;
  cpu_ram_mb: number | null;
  /** When it last ran a benchmark. */
  measured_at: Instant | null;
}

export interface Machine {
  /** Text, because vast-manager's list of bad hosts takes any. */
  machine_id: string;
  ban: { reason: string; actor: Actor; at: Instant; host_id?: number } | null;
  failures: number;
  last_failure: { at: Instant; cause: KillCause } | null;
  cooling_until: Instant | null;
  /** When it last failed for a cause that was taken to be another's, unless it has run since. */
  excused_at: Instant | null;
  /** By `hardwareKey`: one machine is offered with several GPU counts. */
  results: Readonly<Record<string, MachineResult>>;
  /** The RAM of its latest rental of each size, kept for that rental's benchmark. */
  cpu_ram_mb: Readonly<Record<string, number | null>>;
  /** When vast-manager banned it, so that the same ban is not imported again once lifted. */
  imported_ban_at: Instant | null;
  /** This fleet's latest bids on it, in dollars per hour for each GPU. */
  bids?: readonly number[];
  /** The bills of its latest rentals, from the first that it overcharged for. */
  audits?: readonly (Audit & { vast_id: number })[];
}

const BIDS_KEPT = 4;
const AUDITS_KEPT = 4;
const MACHINE_MEMORY = 0.7;
const LONGEST_COOL_DOWN = 30 * DAY;

/** The machine that an event is about, if any. */
export function machineIdIn({ type, data }: FleetEvent): string | null {
  if (!type.startsWith('drover.instance.') && !type.startsWith('drover.machine.')) return null;
  return 'machine_id' in data && data.machine_id !== null ? String(data.machine_id) : null;
}

export const blankMachine = (machine_id: string): Machine => ({
  machine_id,
  ban: null,
  failures: 0,
  last_failure: null,
  cooling_until: null,
  excused_at: null,
  results: {},
  cpu_ram_mb: {},
  imported_ban_at: null,
});

/** What it has lately charged, as a multiple of its prices. One unless it has overcharged. */
export function overchargeOf(machine: Pick<Machine, 'audits'> | undefined): number {
  if (!machine?.audits?.some(isOvercharge)) return 1;
  const { audits } = machine;
  const charged = sum(audits.map((one) => (isOvercharge(one) ? one.billed_usd : one.most_usd)));
  return charged / Math.max(0.01, sum(audits.map(({ most_usd }) => most_usd)));
}

export function evolveMachine(machine: Machine, event: FleetEvent): Machine {
  if (event.type === 'drover.machine.imported') return imported(machine, event.data);
  const changed = changes(machine, event);
  return measurementsIn(event).reduce(
    (evolved, measurement) => measured(evolved, measurement, timeOf(event)),
    changed ? { ...machine, ...changed } : machine,
  );
}

function changes(machine: Machine, event: FleetEvent): Partial<Machine> | null {
  switch (event.type) {
    case 'drover.machine.banned': {
      const { reason, actor, host_id } = event.data;
      return { ban: { reason, actor, host_id, at: timeOf(event) } };
    }
    case 'drover.machine.unbanned':
      return { ban: null, cooling_until: null };
    case 'drover.instance.rented':
    case 'drover.instance.rental_changed': {
      const { cpu_ram_mb } = event.data.rental;
      return { cpu_ram_mb: { ...machine.cpu_ram_mb, [hardwareKey(event.data)]: cpu_ram_mb } };
    }
    case 'drover.instance.launching':
    case 'drover.instance.adopted':
    case 'drover.instance.bid_changed': {
      const { bid, num_gpus } = event.data;
      if (!bid) return null;
      return { bids: [...(machine.bids ?? []), bid / (num_gpus ?? 1)].slice(-BIDS_KEPT) };
    }
    case 'drover.instance.charged': {
      const { vast_id, audit } = event.data;
      const others = (machine.audits ?? []).filter((old) => old.vast_id !== vast_id);
      return audit ? { audits: [...others, { vast_id, ...audit }].slice(-AUDITS_KEPT) } : null;
    }
    case 'drover.instance.running':
      return machine.excused_at ? { excused_at: null } : null;
    case 'drover.instance.killed': {
      const { fault, from } = event.data;
      const at = timeOf(event);
      const wasExcused = (fault === 'network' || fault === 'launch') && from !== 'launching';
      if (fault !== 'machine') return wasExcused ? { excused_at: at } : null;
      return {
        failures: machine.failures + 1,
        last_failure: { at, cause: event.data.cause },
        cooling_until: at + Math.min(DAY * 2 ** machine.failures, LONGEST_COOL_DOWN),
      };
    }
    default:
      return null;
  }
}

const machineRecordWith = (record: TrackRecord | undefined, sample: Sample): TrackRecord =>
  withSample(record ?? NO_RECORD, sample, MACHINE_MEMORY);

function measured(machine: Machine, measurement: Measurement, at: Instant): Machine {
  const { gpu_name, num_gpus, sample } = measurement;
  const key = hardwareKey(measurement);
  const before = machine.results[key];
  const best = before?.best_rate ?? null;
  const result: MachineResult = {
    gpu_name,
    num_gpus,
    ...machineRecordWith(before, sample),
    best_rate: sample.rate === undefined ? best : Math.max(best ?? 0, sample.rate),
    cpu_ram_mb: machine.cpu_ram_mb[key] ?? before?.cpu_ram_mb ?? null,
    measured_at: sample.rate === undefined ? (before?.measured_at ?? null) : at,
  };
  return { ...machine, results: { ...machine.results, [key]: result } };
}

function imported(machine: Machine, data: EventData<'drover.machine.imported'>): Machine {
  const ban = data.ban && { ...data.ban, at: Date.parse(data.ban.at), actor: data.actor };
  return data.results.reduce<Machine>(
    (evolved, { bench_rate, cpu_ram_mb, measured_at, ...hardware }) =>
      measured(
        { ...evolved, cpu_ram_mb: { ...evolved.cpu_ram_mb, [hardwareKey(hardware)]: cpu_ram_mb } },
        { ...hardware, machine_id: null, sample: { rate: bench_rate } },
        Date.parse(measured_at),
      ),
    { ...machine, ban: machine.ban ?? ban, imported_ban_at: ban?.at ?? machine.imported_ban_at },
  );
}
