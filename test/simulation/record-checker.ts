import { billOf, hardwareKey, HOUR, rateOf, usd } from '@drover/fleet';
import type { Worker } from './worker';
import type { World } from './world';

/** Twice what any machine in the catalogue does in an hour. */
const FASTEST = 200;

/** Holds what Drover believes of speeds, faults and bills against the truth. */
export class RecordChecker {
  /** Whether each machine that has passed its benchmark lied, by GPU model. */
  private readonly passed = new Map<string, Map<number, boolean>>();
  private readonly workers = new Map<string, Worker>();

  constructor(private readonly world: World) {}

  onEvent({ type, subject, data }, before): void {
    const worker = this.workers.get(subject) ?? this.world.checker.workerOf(subject);
    if (!worker) return;
    this.workers.set(subject, worker);
    if (type === 'drover.instance.bench_done') this.checkClaim(worker, data);
    if (type === 'drover.instance.killed' && data.fault === 'machine')
      this.checkBlame(worker, data);
    if (type === 'drover.instance.destroyed') this.checkBill(worker, before.instances.get(subject));
  }

  /** While most of a model's machines are honest, a lie counts for no more than they do. */
  private checkClaim(worker: Worker, benchmark): void {
    const { controller, checker } = this.world;
    if (benchmark.gpu_name === null) return;
    const key = hardwareKey(benchmark);
    const machines = this.passed.get(key) ?? new Map();
    this.passed.set(key, machines.set(benchmark.machine_id, worker.lies));
    const liars = [...machines.values()].filter(Boolean).length;
    if (!worker.lies || liars > machines.size / 2) return;

    this.world.count('lies beside honest machines');
    const believed = rateOf(controller.fleet, controller.fleet.instances.get(worker.uuid));
    if (believed > FASTEST) checker.fail('claim believed', `${worker.uuid} counts for ${believed}`);
  }

  private checkBlame({ contract, uuid, cutOffFor }: Worker, { reason }): void {
    const { checker, now } = this.world;
    const { fault, proofs_hr } = contract.machine;
    const isSound = !fault && proofs_hr >= 30 && cutOffFor === 0;
    const isStoppedAt = (at: number) => contract.statusAt(at).actual_status === 'stopped';
    // A create on an empty account is refused, so one that was made stopped is the machine's.
    const wasStoppedForCredit =
      isStoppedAt(now) && !isStoppedAt(contract.rented_at) && this.world.market.creditAt(now) <= 0;
    if (isSound && (wasStoppedForCredit || contract.isOutbid))
      checker.fail('machine blamed unjustly', `${uuid}: ${reason}`);
  }

  /** Of a rental that met no burst. Each change of status or price may be seen a listing late. */
  private checkBill({ contract, uuid }: Worker, instance): void {
    const { checker, now, tick, faults } = this.world;
    if (contract.rented_at < faults.lastEnd || contract.is_stranger) return;
    // The estimate goes by the price, which such a host does not keep to.
    if (contract.machine.overcharge > 1) return;
    const { gpu, disk } = billOf(instance, this.world.wall).by_item;
    const changes = contract.prices.length + 2 + 2 * contract.resumptions;
    const slack = (changes * tick * contract.dearest_dph) / HOUR;
    const truth = contract.billAt(now) - contract.traffic_gb * contract.machine.inet_down_cost;
    this.world.count(contract.bid === null ? 'bills compared' : 'bills of bids compared');
    if (Math.abs(gpu + disk - truth) <= slack) return;
    checker.fail('wrong bill', `${uuid} cost ${usd(truth)}, and ${usd(gpu + disk)} is booked`);
  }
}
