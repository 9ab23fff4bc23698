import { Unavailable } from '@drover/bus';
import {
  clockStepped,
  decide,
  EMPTY_FLEET,
  evolve,
  FleetClock,
  nothingObserved,
  inStepWith,
  observedAfter,
  ruleFor,
  observeDemand,
  stamp,
} from '@drover/fleet';
import type { World } from './world';

/** The real rules over a log in memory. A crash loses what was observed, and may cut a command short. */
export class Controller {
  fleet = EMPTY_FLEET;
  readonly log = [];
  private observed;
  private clock: FleetClock | undefined;
  private downUntil = -Infinity;

  constructor(
    private readonly world: World,
    private readonly rules = decide,
  ) {}

  get isUp(): boolean {
    return this.world.now >= this.downUntil;
  }

  crash(downFor: number): void {
    this.observed = this.clock = undefined;
    this.downUntil = Math.max(this.downUntil, this.world.now + downFor);
  }

  observeDemand(demand): void {
    if (this.isUp)
      this.observed = observeDemand(this.currentObserved(), demand, this.readClock().now);
  }

  /** As over NATS: a reply may be lost, and the command may then come a second time. */
  async send(name, input) {
    const { faults } = this.world;
    // Checking each row of each listing would take most of a long run's time.
    const command = name === 'market.listing' ? input : ruleFor(name).schema.parse(input);
    for (;;) {
      let outcome = this.execute(name, command);
      if (outcome && 'needs_quote' in outcome) {
        const question = outcome.needs_quote;
        outcome = this.execute(name, command, { ...(await this.world.quote(question)), question });
      }
      if (outcome && !faults.happens('lost reply', 0.03)) return outcome;
      if (!outcome || this.world.random.chance(0.5)) throw new Unavailable('No answer.');
    }
  }

  /** Null if the controller is down, or goes down before it has answered. */
  execute(name, command, quote?) {
    if (!this.isUp) return null;
    const { newId, faults, wall: now } = this.world;
    const { step_ms } = this.readClock();
    if (step_ms !== 0) this.append(stamp(clockStepped(step_ms), now));
    const [before, observed] = [this.fleet, this.currentObserved()];
    const decision = this.rules(before, name, command, { now, newId, observed, quote });
    if ('needs_quote' in decision) return decision;

    for (const [index, event] of decision.events.entries()) {
      this.append(stamp(event, now));
      const isLast = index === decision.events.length - 1;
      if (faults.crashesController(isLast)) return null;
    }
    this.observed = observedAfter(observed, name, command, { before, after: this.fleet, now });
    const seq = this.log.length;
    return 'reply' in decision
      ? { ok: true, reply: decision.reply, seq }
      : { ok: false, refusal: decision.refusal, seq };
  }

  private append(event): void {
    const before = this.fleet;
    this.fleet = evolve(before, event);
    this.log.push(event);
    this.world.onEvent(event, before);
  }

  private currentObserved() {
    this.observed ??= nothingObserved(this.readClock().now, this.fleet.stepped_ms);
    return (this.observed = inStepWith(this.fleet, this.observed));
  }

  private readClock() {
    this.clock ??= new FleetClock(() => ({ wall: this.world.wall, monotonic: this.world.now }));
    return this.clock.read(this.fleet);
  }
}
