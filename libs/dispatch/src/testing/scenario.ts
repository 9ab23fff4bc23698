import { SECOND } from '@drover/fleet';
import * as rules from '..';
import { Scenario } from '../../../fleet/src/testing/scenario';

const TIMINGS = { srs_load_ms: 0, synthesis_ms: 0, gpu_compute_ms: 0 };

export const proof = (fill = 1, length = 1920) => ({
  proof: { bytes: Buffer.alloc(length, fill), timings: TIMINGS },
});

/** A job's kind and whose it is follow from its id, as they do in Curio. */
const requestOf = (id) => ({
  key: id,
  request_id: id,
  kind: /snap/.test(id) ? 'snap' : /post/.test(id) ? 'post' : 'porep',
  market: id.startsWith('ps-'),
  sector_size: 0,
});

/** The dispatcher without its I/O, beside the controller without its. */
export class DispatchScenario extends Scenario {
  queue = rules.emptyQueue(this.now);
  /** All that Curio was told, as `[id, answer]`. */
  readonly answers = [];
  readonly questions = [];
  /** These workers send no heartbeats. */
  readonly silent = new Set();
  private readonly secrets = new Map();
  private serial = 0;

  get context() {
    return { now: this.now, fleet: this.fleet, newId: () => `id-${++this.serial}` };
  }

  get figures() {
    return rules.queueFigures(this.queue, this.context);
  }

  /** Running rentals, each on a machine of its own. */
  workers = (count) => Array.from({ length: count }, () => this.running(++this.serial));
  job = (id) => rules.jobAt(this.queue, id);
  answersTo = (id) => this.answers.flatMap(([job, answer]) => (job === id ? [answer] : []));
  refusalOf = (id, more = {}) => rules.refusalOf({ ...requestOf(id), ...more }, this.context);
  hangUp = (id) => this.apply((queue, context) => rules.hangUp(queue, id, context));

  call(...ids) {
    for (const id of ids) this.callWithin(null, id);
  }

  callWithin(timeout_ms, id) {
    this.apply((queue, context) => rules.receiveCall(queue, requestOf(id), timeout_ms, context));
  }

  /** Leaves an ask open, and gives its secret. */
  ask(uuid) {
    const secret = `secret-${++this.serial}`;
    this.apply((queue, context) => rules.ask(queue, uuid, secret, context));
    return secret;
  }

  /** Asks for one job, and downloads it. Gives its id, or null. */
  take(uuid) {
    const secret = this.ask(uuid);
    this.apply((queue) => rules.withdraw(queue, uuid, secret));
    const id = rules.jobLentUnder(this.queue, uuid, secret)?.key ?? null;
    if (id) this.queue = rules.startDownload(this.queue, uuid, secret);
    if (id) this.secrets.set(`${uuid} ${id}`, secret);
    return id;
  }

  takeAll(uuid) {
    const id = this.take(uuid);
    return id ? [id, ...this.takeAll(uuid)] : [];
  }

  report(uuid, id, result = proof(), secret = this.secrets.get(`${uuid} ${id}`)) {
    this.apply((queue, context) => rules.receiveResult(queue, { uuid, secret }, result, context));
  }

  /** Takes a job, and answers it at once. Gives its id. */
  work(uuid, result = proof()) {
    const id = this.take(uuid);
    if (id) this.report(uuid, id, result);
    return id;
  }

  /** Time passes, with heartbeats and the dispatcher's reports. */
  wait(seconds) {
    this.pass(seconds * SECOND, () => {
      for (const { uuid, auth, state } of this.fleet.instances.values()) {
        if (this.silent.has(uuid) || state === 'launching') continue;
        const caller = { auth, uuid };
        this.send('worker.heartbeat', { caller, uuid, vitals: { prover_up: true } });
      }
      const { reply } = this.send('dispatcher.loans', rules.loanReport(this.queue, this.context));
      this.apply((queue, context) => rules.sweep(queue, reply, context));
    });
  }

  apply(rule) {
    const { context } = this;
    const { effects, ...queue } = rules.lend(rule(this.queue, context), context);
    this.queue = { ...queue, effects: [] };
    for (const effect of effects) {
      if (effect.type === 'answer') this.answers.push([effect.job, effect.answer]);
      if (effect.type === 'ask_why_returned') this.questions.push(effect);
      if (effect.type === 'report') this.send(effect.report.name, effect.report.command);
    }
  }
}
