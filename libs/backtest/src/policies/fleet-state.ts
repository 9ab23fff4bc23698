import {
  after,
  bareRental,
  bidFor,
  DEFAULT_SETTINGS,
  EMPTY_FLEET,
  newEvent,
  MINUTE,
  NO_USAGE,
  Settings,
  type EventData,
  type NewEvent,
  type Fleet,
} from '@drover/fleet';
import type { Change } from '../model/fleet';
import { MAX_WORKERS, minRate, PARAMS_GB, type Scenario } from '../model/scenario';
import type { Worker } from '../model/worker';

/** From 1, which is the worker that tells Drover the rate and the boot time. */
export const uuidOf = ({ number }: Worker): string => String(number + 2);
export const numberOf = (uuid: string): number => Number(uuid) - 2;

/** Identical machines never run out, so each rental is of a new one. */
export const newMachineId = (launchesBefore: number): number => MAX_WORKERS + 2 + launchesBefore;

/** The fleet's state, folded from the events that the model's workers would have caused. */
export class FleetState {
  fleet: Fleet;

  constructor(private readonly scenario: Scenario) {
    const settings: Settings = {
      ...DEFAULT_SETTINGS,
      mode: 'auto',
      bids: scenario.bid_dph === null ? 'off' : 'auto',
      image: 'backtest',
      worker_mode: 'custom',
      params_gb: PARAMS_GB,
      min_rate: minRate(scenario),
      wait_slo_s: scenario.wait_slo_min * 60,
      target_proofs_hr: 1e9,
      max_dph: 1e9,
      max_boot_usd: 1e9,
      max_instances: MAX_WORKERS,
      max_launches_per_15m: scenario.launch_limit ?? DEFAULT_SETTINGS.max_launches_per_15m,
    };
    this.fleet = { ...EMPTY_FLEET, id: 'backtest', settings };
  }

  record(change: Change, worker: Worker, minute: number): void {
    this.fleet = after(this.fleet, this.eventsOf(change, worker), minute * MINUTE);
  }

  private eventsOf(change: Change, worker: Worker): NewEvent[] {
    const { machine, dph } = worker;
    const { gpu_name, num_gpus, truth } = machine;
    const uuid = uuidOf(worker);
    const machine_id = this.scenario.mixed_offers ? machine.id : newMachineId(worker.number);
    const about = { actor: 'agent', label: uuid, machine_id, gpu_name, num_gpus, dph } as const;
    const { rate, boot_min, traffic_usd } = truth;
    const { min_rate, disk_gb } = this.fleet.settings;
    const ended = (
      verdict: Pick<EventData<'drover.instance.killed'>, 'from' | 'cause' | 'fault' | 'rate'>,
    ) => [
      newEvent('drover.instance.killed', uuid, {
        ...about,
        ...verdict,
        to: 'killed',
        reason: '',
        usage: NO_USAGE,
      }),
      newEvent('drover.instance.destroyed', uuid, { ...about, reason: '' }),
    ];

    switch (change) {
      case 'rented': {
        const offer = { ...machine, id: machine_id, machine_id };
        const rental = {
          ...bareRental(Number(uuid)),
          ...{ machine_id, gpu_name, num_gpus, dph_total: dph, disk_dph: truth.disk_dph },
        };
        return [
          newEvent('drover.instance.launching', uuid, {
            ...{ ...about, from: null, to: 'launching', offer, min_rate, disk_gb },
            ...{ image: '', traffic_usd, reason: '', key: uuid, run_id: null },
            bid: (worker.kind === 'bid' && bidFor(this.fleet, offer)) || undefined,
          }),
          newEvent('drover.instance.rented', uuid, {
            ...about,
            rental,
            listed: true,
            bench_rate: null,
          }),
        ];
      }
      case 'running': {
        // Work is fluid in the model, so a worker's true rate shows at once.
        const results = { period: uuid, done: 10 * rate, failed: 0, work_s: 36_000, traffic_gb: 0 };
        return [
          newEvent('drover.instance.bench_done', uuid, {
            ...about,
            from: 'params_done',
            to: 'bench_done',
            rate,
          }),
          newEvent('drover.instance.running', uuid, {
            ...about,
            from: 'bench_done',
            to: 'running',
            boot_s: boot_min * 60,
          }),
          newEvent('drover.instance.reporting', uuid, about),
          newEvent('drover.instance.results', uuid, { ...about, ...results }),
        ];
      }
      case 'too_slow':
        return ended({ from: 'params_done', cause: 'bench_failed', fault: 'machine', rate });
      case 'failed':
        return ended({ from: 'launching', cause: 'launch_failed', fault: 'machine' });
      case 'outbid':
        // The model has one price, so there is no higher bid that would win.
        return [newEvent('drover.instance.outbid', uuid, { ...about, min_bid: null })];
      case 'resumed':
        return [newEvent('drover.instance.resumed', uuid, about)];
      case 'restarted':
        return [newEvent('drover.instance.restarted', uuid, about)];
      case 'released':
        return ended({
          from: worker.booted ? 'running' : 'launching',
          cause: 'scaled_down',
          fault: null,
        });
    }
  }
}
