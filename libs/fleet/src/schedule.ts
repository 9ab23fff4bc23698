import { Map } from 'immutable';
import type { Context } from './decision';
import { HOUR, SECOND, type Instant } from './model/time';
import type { Observed } from './observed';
import { isListening } from './rules/reachability';
import { EMPTY_FLEET, instancesWhere, type Fleet } from './state/fleet';
import { isLive, type Instance } from './state/instance';
import { FLEET_CHECKS, INSTANCE_CHECKS, type Check } from './sweep';

/** A sweep also shows that the controller is taking commands, which must show within a minute. */
const SWEEP_AT_LEAST_EVERY = 30 * SECOND;
/** A large fleet changes all the time, and a review reads all of it. */
const REVIEW_PAUSE = { perInstance: 10, most: 10 * SECOND };
const FURTHEST_DEADLINE = HOUR;
const PRECISION = SECOND / 4;

/**
 * Knows when a sweep would next decide something. No rule says when it is due: the rules are pure,
 * so they are asked what they would do at a later time, and asked again when their inputs change.
 */
export class Schedule {
  /** Soonest first. A heartbeat only puts a deadline off, so it moves none until that comes up. */
  private deadlines: { at: Instant; instance: Instance }[] = [];
  private placed: { instances?: Fleet['instances']; inputs: unknown[] } = { inputs: [] };
  /** Of the checks that look at the fleet as a whole. */
  private review = { inputs: [] as unknown[], notBefore: 0, at: 0, stepped_ms: 0 };

  /** Until then `callsForSweep` has nothing to look at, unless the fleet or what is observed changes. */
  dueAt(fleet: Fleet, observed: Observed): Instant {
    const { instances, inputs } = this.placed;
    if (instances !== fleet.instances || differ(inputs, deadlineInputs(fleet, observed))) return 0;
    const deadline = this.deadlines[0]?.at ?? Infinity;
    return Math.min(deadline, this.reviewDueAt(fleet, observed), routineSweepAt(observed));
  }

  /** Looks at what is due, and schedules it again. */
  callsForSweep(fleet: Fleet, context: Context): boolean {
    return [
      this.checkDeadlines(fleet, context),
      this.reviewFleet(fleet, context),
      context.now >= routineSweepAt(context.observed),
    ].includes(true);
  }

  private checkDeadlines(fleet: Fleet, context: Context): boolean {
    const { observed, now } = context;
    const inputs = deadlineInputs(fleet, observed);
    const isValid = !differ(inputs, this.placed.inputs);
    const waiting = isValid ? this.deadlines : [];
    const due = waiting.splice(0, waiting.findLastIndex(({ at }) => at <= now) + 1);
    if (isValid && fleet.instances === this.placed.instances) {
      return this.place(
        waiting,
        due.map(({ instance }) => instance),
        fleet,
        context,
      );
    }
    this.placed = { instances: fleet.instances, inputs };
    const unplaced = new Set(instancesWhere(fleet, isLive));
    const unchanged = waiting.filter(({ instance }) => unplaced.delete(instance));
    return this.place(unchanged, [...unplaced], fleet, context);
  }

  /** Puts the instances among the deadlines, and says whether one of them is overdue. */
  private place(
    deadlines: Schedule['deadlines'],
    instances: Instance[],
    fleet: Fleet,
    context: Context,
  ) {
    const { settings, frozen } = fleet;
    const future = isListening(fleet, context.observed, context.now)
      ? listeningUntil
      : notListeningUntil;
    const overdue = instances.filter((instance) => {
      const alone = {
        ...EMPTY_FLEET,
        settings,
        frozen,
        instances: Map([[instance.uuid, instance]]),
      };
      const actsAt = (then: Instant) => acts(INSTANCE_CHECKS, alone, future(then, context));
      const isOverdue = acts(INSTANCE_CHECKS, alone, context);
      const at = isOverdue ? context.now : quietUntil(actsAt, context.now, FURTHEST_DEADLINE);
      deadlines.push({ at, instance });
      return isOverdue;
    });
    this.deadlines = deadlines.sort((one, other) => one.at - other.at);
    return overdue.length > 0;
  }

  private reviewFleet(fleet: Fleet, context: Context): boolean {
    const { observed, now } = context;
    if (now < this.reviewDueAt(fleet, observed)) return false;
    const inputs = reviewInputs(fleet, observed);
    const isDue = acts(FLEET_CHECKS, fleet, context);
    const actsAt = (then: Instant) =>
      [listeningUntil, notListeningUntil].some((future) =>
        acts(FLEET_CHECKS, fleet, future(then, context)),
      );
    // Looking ahead pays only once things have stopped changing.
    const isCalm = !isDue && !differ(inputs, this.review.inputs);
    const pause = Math.min(REVIEW_PAUSE.perInstance * fleet.instances.size, REVIEW_PAUSE.most);
    const at = isCalm ? quietUntil(actsAt, now, SWEEP_AT_LEAST_EVERY) : now;
    this.review = { inputs, notBefore: now + pause, at, stepped_ms: fleet.stepped_ms };
    return isDue;
  }

  private reviewDueAt(fleet: Fleet, observed: Observed): Instant {
    const { inputs, notBefore, at, stepped_ms } = this.review;
    if (stepped_ms !== fleet.stepped_ms) return 0;
    return differ(inputs, reviewInputs(fleet, observed)) ? notBefore : Math.max(notBefore, at);
  }
}

const routineSweepAt = ({ swept }: Observed): Instant => swept.until + SWEEP_AT_LEAST_EVERY;

const deadlineInputs = ({ settings, frozen }: Fleet, { listening_since }: Observed) => [
  settings,
  frozen,
  listening_since,
];

/** Everything but what ticks every second in a fleet at rest. */
function reviewInputs(
  fleet: Fleet,
  { listened_until, swept, loans, ...others }: Observed,
): unknown[] {
  return [fleet, loans.absent.join(), ...Object.values(others)];
}

const differ = (some: unknown[], others: unknown[]): boolean =>
  some.length !== others.length || some.some((one, index) => one !== others[index]);

const acts = (checks: Check[], fleet: Fleet, context: Context): boolean =>
  checks.some((check) => check(fleet, context).length > 0);

const notListeningUntil = (now: Instant, context: Context): Context => ({ ...context, now });

const listeningUntil = (now: Instant, context: Context): Context => ({
  ...context,
  now,
  observed: { ...context.observed, listened_until: now },
});

/** A time at least halfway to the first at which the rules would act. */
function quietUntil(actsAt: (then: Instant) => boolean, now: Instant, furthest: number): Instant {
  for (let span = furthest; span >= PRECISION; span = Math.floor(span / 2)) {
    if (!actsAt(now + span)) return now + span;
  }
  return now;
}
