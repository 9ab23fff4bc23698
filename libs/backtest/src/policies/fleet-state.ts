import {
  after,
  DEFAULT_SETTINGS,
  EMPTY_FLEET,
  newEvent,
  MINUTE,
  NO_USAGE,
  Offer,
  Settings,
  type EventData,
  type NewEvent,
  type Fleet,
} from '@drover/fleet';
import type { Change, Worker } from '../model/fleet';
import type { Machine } from '../model/market';
import { MAX_WORKERS, minRate, PARAMS_GB, type Scenario } from '../model/scenario';

/** The fleet's state, folded from the events that the model's workers would have caused. */
export class FleetState {
  fleet: Fleet;
  private readonly records = new Map<Worker, { uuid: string; offer: Offer }>();
  private launches = 0;

  constructor(private readonly scenario: Scenario) {
    const settings: Settings = {
      ...DEFAULT_SETTINGS,
      mode: 'auto',
      image: 'backtest',
      worker_mode: 'custom',
      params_gb: PARAMS_GB,
      min_rate: minRate(scenario),
      wait_slo_s: scenario.wait_slo_min * 60,
      target_proofs_hr: 1e9,
      max_dph: 1e9,
      max_boot_usd: 1e9,
      max_instances: MAX_WORKERS,
      max_launches_per_15m: scenario.launch_limit ?? 1e9,
    };
    this.fleet = { ...EMPTY_FLEET, id: 'backtest', settings };
  }

  uuidOf(worker: Worker): string {
    return this.records.get(worker)?.uuid ?? '';
  }

  record(change: Change, worker: Worker, minute: number): void {
    if (change === 'rented') {
      // Identical machines never run out, so each rental is of a new one.
      const id = this.scenario.mixed_offers ? worker.machine.id : MAX_WORKERS + this.launches;
      const offer = { ...worker.machine, id, machine_id: id };
      this.records.set(worker, { uuid: String(++this.launches), offer });
    }
    const known = this.records.get(worker);
    if (!known) return;
    const events = this.eventsOf(change, known.uuid, known.offer, worker.machine);
    this.fleet = after(this.fleet, events, minute * MINUTE);
    if (change !== 'rented' && change !== 'running') this.records.delete(worker);
  }

  private eventsOf(change: Change, uuid: string, offer: Offer, { truth }: Machine): NewEvent[] {
    const { machine_id, gpu_name, num_gpus, dph_total: dph } = offer;
    const about = { actor: 'agent', label: uuid, machine_id, gpu_name, num_gpus, dph } as const;
    const { rate, boot_min } = truth;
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
      case 'rented':
        return [
          newEvent('drover.instance.launching', uuid, {
            ...{ ...about, from: null, to: 'launching', offer, min_rate, disk_gb },
            ...{ image: '', traffic_usd: 0, reason: '', key: uuid, run_id: null },
          }),
        ];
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
          newEvent('drover.instance.results', uuid, { ...about, ...results }),
        ];
      }
      case 'too_slow':
        return ended({ from: 'params_done', cause: 'bench_failed', fault: 'machine', rate });
      case 'failed':
        return ended({ from: 'launching', cause: 'launch_failed', fault: 'machine' });
      case 'released':
        return ended({ from: 'running', cause: 'scaled_down', fault: null });
    }
  }
}
