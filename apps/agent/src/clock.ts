import type { Situation } from '@drover/planner';

/** The time for what the agent remembers. No step of the wall clock moves it. */
export const monotonicAt = ({ now, fleet }: Pick<Situation, 'now' | 'fleet'>): number =>
  now - fleet.stepped_ms;
