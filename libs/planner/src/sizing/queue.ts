import type { Instant } from '../units';

export interface QueueModel {
  at: Instant;
  empty_since: Instant | null;
}
