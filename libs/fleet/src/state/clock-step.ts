import { shiftTimes } from '../model/shift';
import { startOfDay, type Instant } from '../model/time';
import { shiftLedger } from '../money/ledger';
import type { Fleet } from './fleet';
import type { Instance } from './instance';
import type { Machine } from './machine';

/** The fleet after the wall clock has jumped by `by` to `now`. Every duration stays as it was. */
export function afterClockStep(fleet: Fleet, by: number, now: Instant): Partial<Fleet> {
  const { frozen_at, launches, strikes, alerts, actions, notes, instructions } = fleet;
  return {
    ...shiftTimes({ frozen_at, launches, strikes, alerts, actions, notes, instructions }, by),
    stepped_ms: fleet.stepped_ms + by,
    instances: fleet.instances.map((instance) => shiftInstance(instance, by)),
    machines: fleet.machines.map((machine) => shiftMachine(machine, by)),
    ended_spend: shiftEndedSpend(fleet.ended_spend, now - by, now),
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

/** The day so far is now longer or shorter. A shorter one keeps its share of what was spent. */
function shiftEndedSpend(
  { day, usd, unknown_usd }: Fleet['ended_spend'],
  was: Instant,
  now: Instant,
) {
  const [before, after] = [was - day, now - startOfDay(now)];
  const share = day !== startOfDay(was) ? 0 : after >= before ? 1 : after / before;
  return { day: startOfDay(now), usd: usd * share, unknown_usd: unknown_usd * share };
}
