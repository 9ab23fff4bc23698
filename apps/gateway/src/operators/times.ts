import { rfc3339, type Instant } from '@drover/fleet';

export const timeOrNull = (instant: Instant | null | undefined): string | null =>
  instant == null ? null : rfc3339(instant);

/** Null unless it is still to come. */
export const timeIfAhead = (instant: Instant | null | undefined, now: Instant): string | null =>
  instant != null && now < instant ? rfc3339(instant) : null;

/** vast-manager's routes give whole seconds. */
export const toTheSecond = (instant: Instant): string => `${rfc3339(instant).slice(0, 19)}Z`;
