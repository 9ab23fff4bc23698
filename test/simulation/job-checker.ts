import { HOUR, MINUTE } from '@drover/fleet';
import type { Task } from '@drover/simulator';
import type { Worker } from './worker';
import type { World } from './world';

/** Three failures or two forgeries are enough, and a few more may be under way by then. */
const SPOILED_TO_BE_KNOWN = 8;

/** Holds Drover to the lending rules by what workers were given, and what Curio got back. */
export class JobChecker {
  private readonly holders = new WeakMap<Task, Set<Worker>>();
  private readonly passedOverSince = new WeakMap<Task, Map<Worker, number>>();
  private readonly spoiled = new WeakMap<Worker, number[]>();

  constructor(private readonly world: World) {}

  /** Whether it alone has spoiled so many jobs since the last burst that Drover must know. */
  isKnownBad(worker: Worker): boolean {
    const { lastEnd } = this.world.faults;
    return (
      (this.spoiled.get(worker) ?? []).filter((at) => at > lastEnd).length >= SPOILED_TO_BE_KNOWN
    );
  }

  onDownload(worker: Worker, task: Task): void {
    this.holders.set(task, new Set(this.holders.get(task)).add(worker));
    this.passedOverSince.delete(task);
  }

  onProof(task: Task, isTaken: boolean): void {
    const { checker, now } = this.world;
    const faulty = [...(this.holders.get(task) ?? [])].filter(({ defect }) => defect);
    this.world.count(isTaken ? 'proofs' : 'proofs refused');
    if (!isTaken && !faulty.some(({ contract }) => contract.machine.fault === 'forges')) {
      checker.fail('wrong proof', `no forger had ${task.submit.request_id}`);
    }
    if (!isTaken || faulty.length !== 1) return;
    this.spoiled.set(faulty[0], [...(this.spoiled.get(faulty[0]) ?? []), now]);
  }

  /** One listing shows that a worker is outbid, and the dispatcher's next sweep takes its jobs. */
  onStillLent(uuid: string): void {
    const { checker, faults, now, tick } = this.world;
    const worker = checker.workerOf(uuid);
    if (!worker || now - Math.max(worker.hadGpusAt, faults.lastEnd + 10 * MINUTE) <= 3 * tick)
      return;
    checker.fail('job left waiting', `${uuid} is outbid, and still holds a job`);
  }

  /** The worker asked, and was given nothing. */
  onNoJob(worker: Worker): void {
    const { dispatcher, controller, faults, checker, now } = this.world;
    const { machine_id } = worker.contract.machine;
    const isFit =
      !worker.defect && controller.fleet.instances.get(worker.uuid)?.state === 'running';
    for (const task of dispatcher.calls.values()) {
      const holders = [...(this.holders.get(task) ?? [])];
      const hadIt = holders.some(({ contract }) => contract.machine.machine_id === machine_id);
      const since = this.passedOverSince.get(task) ?? new Map();
      this.passedOverSince.set(task, since);
      if (!isFit || hadIt || !dispatcher.isWaiting(task)) since.delete(worker);
      else if (!since.has(worker)) since.set(worker, now);
      else if (now - Math.max(since.get(worker), faults.lastEnd, worker.outbidAt) > HOUR) {
        checker.fail('job left waiting', `${worker.uuid} asks for ${task.submit.request_id}`);
      }
    }
  }
}
