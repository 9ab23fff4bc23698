import {
  Demand,
  HOUR,
  Offer,
  rfc3339,
  type Caller,
  type CommandInput,
  type CommandName,
  type DemandFigures,
  type Instant,
  type Reply,
  type SettingsPatch,
} from '@drover/fleet';
import { PretendWorker, runNow, toRules } from '@drover/simulator';
import { randomUUID } from 'node:crypto';
import { Sandbox } from './sandbox';

/** What every worker here does in an hour. */
export const RATE = 65;
const OFFERS = 30;

const UNSAID = Object.fromEntries(Object.keys(Offer.shape).map((field) => [field, null]));

/** Offer 1 is on machine 1001, and so on, each a little dearer than the one before. */
export const offerNumbered = (id: number): Offer =>
  Offer.parse({
    ...UNSAID,
    ...{ id, machine_id: 1000 + id, gpu_name: 'RTX 5090', num_gpus: 1 },
    ...{ dph_base: 0.4, dph_total: 0.45 + id / 1000, storage_cost: 0.15, inet_down: 1000 },
  });

/** A sandbox, and the parts that workers, operators and the queue play in it. */
export class Stage extends Sandbox {
  constructor(now: Instant, settings: SettingsPatch = {}) {
    super(now);
    this.market = Array.from({ length: OFFERS }, (_, index) => offerNumbered(index + 1));
    const usual = { mode: 'auto', image: 'example/worker', max_dph: 10, min_rate: 60 } as const;
    this.configure({ ...usual, target_proofs_hr: 500, ...settings });
  }

  /** Sends a command that must be accepted. */
  must<N extends CommandName>(name: N, input: CommandInput<N>): Reply<N> {
    const outcome = this.command(name, input);
    if (!outcome.ok) throw new Error(`${name} was refused: ${outcome.refusal.message}`);
    return outcome.reply;
  }

  configure(patch: SettingsPatch): void {
    this.must('operator.configure', { patch });
  }

  tell(text: string): void {
    this.must('operator.instruct', { text, key: randomUUID() });
  }

  demand(pending: number, figures: Partial<DemandFigures> = {}): void {
    const observed_at = rfc3339(this.now);
    this.read(Demand.parse({ pending, ...figures, observed_at, source: 'push' }));
  }

  /** Rents the dearest offers that are free, so that the best ones are left to the agent. */
  booting(count: number): string[] {
    const taken = new Set(this.fleet.instances.valueSeq().map(({ launch }) => launch?.offer.id));
    const free = this.market.filter(({ id }) => !taken.has(id));
    return free.slice(free.length - count).map(({ id }) => {
      const { uuid } = this.must('operator.launch', { offer_id: id, key: randomUUID() });
      return this.rent(uuid);
    });
  }

  /** Workers whose boot has just taken an hour. */
  running(count: number): string[] {
    const workers = this.booting(count);
    this.now += HOUR;
    return workers.map((uuid) => this.boot(uuid));
  }

  rent(uuid: string): string {
    const attempt = { uuid, attempt_id: 'only' };
    this.must('market.attempt', attempt);
    const outcome = { status: 'created', vast_id: this.events.length } as const;
    this.must('market.created', { ...attempt, outcome });
    return uuid;
  }

  boot(uuid: string): string {
    return this.start({ auth: 'instance', uuid }, 'worker');
  }

  /** A worker that somebody started by hand, with a label of their choosing. */
  join(label: string): string {
    return this.start({ auth: 'join' }, label);
  }

  beat(uuid: string, busy: boolean): void {
    const caller = { auth: 'instance', uuid } as const;
    this.must('worker.heartbeat', { caller, uuid, vitals: { prover_up: true, busy } });
  }

  private start(caller: Caller, label: string): string {
    const worker = new PretendWorker({ label, machine: { proofs_hr: RATE } });
    runNow(
      worker.boot(this.now),
      toRules(caller, (name, command) => this.command(name, command)),
    );
    return worker.uuid ?? '';
  }
}
