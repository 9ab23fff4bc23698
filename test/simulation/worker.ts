import { runNow, toRules, workerIn, type Contract, type PretendWorker } from '@drover/simulator';
import type { World } from './world';

/** What happens inside one rental. It never destroys its own instance, so that Drover has to. */
export class Worker {
  /** For how long Drover has been listening while this worker could not get through. */
  cutOffFor = 0;
  cutOffUntil = -Infinity;
  heardAt = -Infinity;
  /** When it was last found outbid, and when last not. */
  outbidAt = -Infinity;
  hadGpusAt: number;
  isProving = false;
  provedAt = -Infinity;
  private readonly caller;
  private readonly inside: PretendWorker;
  private nextBeatAt = -Infinity;

  constructor(
    private readonly world: World,
    readonly contract: Contract,
  ) {
    const uuid = contract.order.env.DROVER_TOKEN?.split('.')[0];
    this.caller = uuid ? { auth: 'instance', uuid } : { auth: 'join' };
    this.hadGpusAt = world.now;
    const hasWork = () => world.workWaits;
    this.inside = workerIn(contract, { min_rate: 30, hasWork, onLog: undefined });
  }

  get uuid(): string | null {
    return this.caller.uuid ?? this.inside.uuid;
  }

  get isBooting(): boolean {
    return this.inside.isBooting;
  }

  get lies(): boolean {
    return this.world.liars.has(this.contract.machine.machine_id);
  }

  /** What is really wrong with this rental, or null. */
  get defect(): string | null {
    const { contract, world } = this;
    const { fault, proofs_hr } = contract.machine;
    const { actual_status } = contract.statusAt(world.now);
    if (contract.gone_at < Infinity) return 'gone';
    if (contract.isOutbid) return 'outbid';
    if (['exited', 'stopped', 'offline'].includes(actual_status)) return 'down';
    if (fault === 'broken_pull' || fault === 'never_boots') return fault;
    return (
      this.inside.fault ?? (proofs_hr < world.controller.fleet.settings.min_rate ? 'slow' : null)
    );
  }

  tick(span: number): void {
    const { world, inside } = this;
    this.isProving = false;
    this[this.contract.isOutbid ? 'outbidAt' : 'hadGpusAt'] = world.now;
    if (!this.contract.isRunningAt(world.now) || inside.isOver) return;
    if (this.isCutOff && world.isListening) this.cutOffFor += span;
    const beats = world.now >= this.nextBeatAt;
    runNow(inside.tick(world.now, { beats }), (call) => this.send(call));
    if (beats && !inside.isBooting) this.nextBeatAt = world.now + world.heartbeatEvery;
    this.isProving = inside.isProving;
    if (this.isProving) this.provedAt = world.now;
  }

  private get isCutOff(): boolean {
    return this.world.now < Math.max(this.cutOffUntil, this.world.partitionedUntil);
  }

  /** The script repeats an ask within seconds. A tick is longer than a job waits to be fetched. */
  private send(call) {
    return this.deliver(call) ?? (call.path === '/jobs/next' ? this.deliver(call) : null);
  }

  private deliver(call) {
    const { world } = this;
    if (this.isCutOff || !world.isListening) return null;
    if (call.path === '/bench-done' && this.lies) call.body.rate *= 10;
    const reply = call.path.startsWith('/jobs/')
      ? world.dispatcher.serve(this, call)
      : toRules(this.caller, (name, command) => this.tellController(name, command))(call);
    return world.faults.happens('lost reply', 0.03) ? null : reply;
  }

  private tellController(name, command) {
    const outcome = this.world.controller.execute(name, command);
    if (outcome) [this.heardAt, this.cutOffFor] = [this.world.now, 0];
    return outcome;
  }
}
