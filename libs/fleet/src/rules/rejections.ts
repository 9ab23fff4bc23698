import { refuse, type Refused } from '../decision';
import { HOUR, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';

export const REJECTION_LASTS = HOUR;

export function rejection(
  fleet: Fleet,
  now: Instant,
  isSame: (action: Fleet['actions'][number]) => boolean,
): Refused | null {
  const rejected = fleet.actions.findLast((old) => old.status === 'rejected' && isSame(old));
  const until = (rejected?.settled_at ?? -Infinity) + REJECTION_LASTS;
  return now < until ? refuse('rejected_recently', 'An operator rejected this.', until) : null;
}
