import type { QueueModel } from './sizing/queue';

/** What one plan hands to the next. It is small, plain JSON, and safe to lose. */
export interface Memory {
  queue: QueueModel | null;
}
