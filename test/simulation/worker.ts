import { HOUR, MINUTE } from '@drover/fleet';
import type { Contract } from '@drover/simulator';
import type { World } from './world';

const PARAMS_GB = 144;
const GIVES_UP_AFTER = 5 * MINUTE;

/** What happens inside one rental. It never destroys its own instance, so that Drover has to. */
export class Worker {
  /** For how long Drover has been listening while this worker could not get through. */
  cutOffFor = 0;
  cutOffUntil = -Infinity;
  heardAt = -Infinity;
  isProving = false;
  uuid: string | null;
  private readonly caller;
  private readonly steps = ['register', 'params_done', 'bench_done', 'running'];
  private stepEndsAt = -Infinity;
  private nextBeatAt = -Infinity;
  private proverUpAt = -Infinity;
  private directive = 'run';
  private proofs = 0;

  constructor(
    private readonly world: World,
    readonly contract: Contract,
  ) {
    this.uuid = contract.order.env.DROVER_TOKEN ?? null;
    this.caller = this.uuid ? { auth: 'instance', uuid: this.uuid } : { auth: 'join' };
  }

  get isBooting(): boolean {
    return this.steps.length > 0;
  }

  /** What is really wrong with this rental, or null. */
  get defect(): string | null {
    const { contract, world } = this;
    const { fault, pull_ms, params_ms, bench_ms, fault_after_ms, proofs_hr } = contract.machine;
    const { actual_status } = contract.statusAt(world.now);
    const age = world.now - contract.rented_at;
    if (contract.gone_at < Infinity) return 'gone';
    if (['exited', 'stopped', 'offline'].includes(actual_status)) return 'down';
    if (fault === 'broken_pull' || fault === 'never_boots') return fault;
    if (fault && age >= pull_ms + params_ms + bench_ms + fault_after_ms) return fault;
    return proofs_hr < world.controller.fleet.settings.min_rate ? 'slow' : null;
  }

  tick(span: number): void {
    const { world, contract } = this;
    this.isProving = false;
    if (!contract.isRunningAt(world.now) || this.directive === 'stop') return;
    if (this.isCutOff && world.isListening) this.cutOffFor += span;
    if (this.isBooting && world.now >= this.stepEndsAt) this.reportStep();
    const { defect } = this;
    this.isProving = !this.isBooting && !defect && this.directive === 'run' && world.workWaits;
    if (this.isProving) this.proofs += (contract.machine.proofs_hr * span) / HOUR;
    if (!this.isBooting && world.now >= this.nextBeatAt) this.beat(defect);
  }

  private get isCutOff(): boolean {
    return this.world.now < Math.max(this.cutOffUntil, this.world.partitionedUntil);
  }

  private reportStep(): void {
    const { id, machine } = this.contract;
    const [step] = this.steps;
    const outcome = this.send(step, { label: `C.${id}`, min_rate: 30, rate: machine.proofs_hr });
    if (!outcome) return;
    if (!outcome.ok || outcome.reply?.passed === false) return void (this.directive = 'stop');
    this.steps.shift();
    const nextStep = { register: machine.params_ms, params_done: machine.bench_ms }[step] ?? 0;
    this.stepEndsAt = this.world.now + nextStep;
    if (step !== 'register') return;
    this.uuid = outcome.reply.uuid;
    this.contract.traffic_gb = PARAMS_GB;
  }

  private beat(defect: string | null): void {
    const { now, heartbeatEvery } = this.world;
    const prover_up = defect !== 'watchdog' && defect !== 'driver_crash';
    if (prover_up) this.proverUpAt = now;
    const vitals = {
      prover_up,
      busy: this.isProving,
      cordoned: this.directive === 'drain',
      proofs_done: Math.floor(this.proofs),
      gave_up: defect === 'watchdog' && now - this.proverUpAt >= GIVES_UP_AFTER,
    };
    this.nextBeatAt = now + heartbeatEvery;
    this.directive = this.send('heartbeat', { vitals })?.reply?.directive ?? this.directive;
  }

  /** Null if no answer came. */
  private send(step: string, fields: object) {
    const { world, caller, uuid } = this;
    if (this.isCutOff || !world.isListening) return null;
    const outcome = world.controller.execute(`worker.${step}`, { caller, uuid, ...fields });
    if (outcome) [this.heardAt, this.cutOffFor] = [world.now, 0];
    return world.weather.strikes('lost reply', 0.03) ? null : outcome;
  }
}
