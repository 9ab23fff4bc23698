// Steps of the wall clock: how one is noticed, and how it moves the times that durations rest on.
import { isMap } from 'immutable';
import { newEvent, type NewEvent } from './events';
import { DAY, SECOND, startOfDay, type Instant } from './model/time';
import type { Fleet } from './state/fleet';
import type { Instance } from './state/instance';
import { shiftLedger } from './state/ledger';
import type { Machine } from './state/machine';
import { addSpend, NO_SPEND, type Spend } from './state/spend';

/** A lesser difference is within what clocks' resolutions and two machines' clocks differ by. */
const SMALLEST_STEP = 5 * SECOND;

/** Two clocks, read together. The monotonic one may count from anywhere. */
export interface Readings {
  wall: Instant;
  monotonic: number;
}

/** The controller's time. It follows a step of the wall clock only once the log holds that step. */
export class FleetClock {
  /** The fleet's time, less the monotonic clock and the recorded steps. */
  private origin: number | undefined;

  constructor(private readonly readings: () => Readings) {}

  /** `step_ms` is what remains to be recorded. `now + step_ms` is the wall clock. */
  read({ stepped_ms, last_event_at }: Fleet): { now: Instant; step_ms: number } {
    const { wall, monotonic } = this.readings();
    const elapsed = monotonic + stepped_ms;
    this.origin ??= wall - elapsed;
    // The last controller's clock was ahead of this one, or this one was set back while none ran.
    if (last_event_at - (this.origin + elapsed) >= SMALLEST_STEP) {
      this.origin = last_event_at - elapsed;
    }
    const step_ms = Math.round(wall - (this.origin + elapsed));
    if (Math.abs(step_ms) >= SMALLEST_STEP) return { now: wall - step_ms, step_ms };
    this.origin = wall - elapsed;
    return { now: wall, step_ms: 0 };
  }
}

export const clockStepped = (by_ms: number): NewEvent =>
  newEvent('drover.fleet.clock_stepped', 'fleet', { actor: 'controller', by_ms });

/** The fleet after the wall clock has jumped by `by` to `now`. Every duration stays as it was. */
export function afterClockStep(fleet: Fleet, by: number, now: Instant): Partial<Fleet> {
  const { frozen_at, launches, strikes, alerts, actions, notes, instructions } = fleet;
  return {
    ...shiftTimes({ frozen_at, launches, strikes, alerts, actions, notes, instructions }, by),
    bid_history: shiftTimes(fleet.bid_history, by),
    stepped_ms: fleet.stepped_ms + by,
    instances: fleet.instances.map((instance) => shiftInstance(instance, by)),
    machines: fleet.machines.map((machine) => shiftMachine(machine, by)),
    ...shiftDailySums(fleet, now - by, now),
  };
}

export const shiftInstance = (instance: Instance, by: number): Instance => ({
  ...shiftTimes(instance, by),
  ledger: shiftLedger(instance.ledger, by),
  stepped_ms: (instance.stepped_ms ?? 0) + by,
});

/** Its other times are history, and nothing is measured from them. */
export function shiftMachine(machine: Machine, by: number): Machine {
  const { cooling_until, excused_at } = machine;
  return { ...machine, ...shiftTimes({ cooling_until, excused_at }, by) };
}

function shiftDailySums(fleet: Fleet, was: Instant, now: Instant) {
  const { tokens, charges_settled } = fleet;
  const day = startOfDay(now);
  return {
    ended_spend: shiftSpend(fleet.ended_spend, was, now),
    // A clock that was ahead has settled days whose charges may yet change.
    charges_settled: Math.min(
      charges_settled,
      Math.max(0, charges_settled + day - startOfDay(was)),
    ),
    tokens: { ...tokens, day, used: Math.round(tokens.used * shareKept(tokens.day, was, now)) },
  };
}

/**
 * The day so far takes its share of the hours that now fall in it, and the day before keeps the
 * rest for the month. A step back within a day lowers nothing, or one there and back would.
 */
function shiftSpend(sums: Fleet['ended_spend'], was: Instant, now: Instant): Fleet['ended_spend'] {
  const [before, day] = [startOfDay(was), startOfDay(now)];
  const [from, share] =
    before === day
      ? [day - DAY, Math.max(0, now - was) / DAY]
      : [before, shareKept(before, was, now)];
  const { [from]: moved, ...others } = sums;
  if (!moved) return sums;
  const shifted: Record<Instant, Spend> = others;
  shifted[day] = addSpend(shifted[day] ?? NO_SPEND, moved, share);
  if (share < 1) shifted[day - DAY] = addSpend(shifted[day - DAY] ?? NO_SPEND, moved, 1 - share);
  return shifted;
}

/** The day so far is now longer or shorter. A shorter one keeps its share of what was spent. */
function shareKept(day: Instant, was: Instant, now: Instant): number {
  // Set back across midnight, into the day that the sum is of.
  if (day === startOfDay(now) && day < startOfDay(was)) return 1;
  const [before, after] = [was - day, now - startOfDay(now)];
  return day !== startOfDay(was) ? 0 : after >= before ? 1 : after / before;
}

/** How fields that hold instants are named. One that is named otherwise must be added. */
const INSTANTS = /(^|_)(at|since|until)$|^(billed_from|last_seen|delisted)$/;

/** The same data as a clock that is `by` milliseconds ahead would have recorded it. */
export const shiftTimes = <T>(data: T, by: number): T =>
  by === 0 ? data : (shift(data, by, false) as T);

function shift(value: unknown, by: number, isInstant: boolean): unknown {
  // Zero stands for never.
  if (typeof value === 'number') return isInstant && value !== 0 ? value + by : value;
  const each = (item: unknown) => shift(item, by, isInstant);
  if (Array.isArray(value)) return value.map(each);
  if (isMap(value)) return value.map(each);
  if (typeof value !== 'object' || value === null || Symbol.iterator in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, shift(field, by, INSTANTS.test(key))]),
  );
}
