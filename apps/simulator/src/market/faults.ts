import type { CannedReply, Failure } from './failures';

export type Operation =
  'search' | 'quote' | 'create' | 'list' | 'look_up' | 'destroy' | 'manage' | 'credit' | 'logs';

/** Ways in which a call succeeds and still misleads. */
export type Quirk =
  /** search: every offer comes back, priced for the default disk. */
  | 'filter_ignored'
  /** create: `{success: false, new_contract}`, and a stopped instance exists. */
  | 'stopped_instance'
  /** list: no instances, and totals that agree. */
  | 'empty_listing'
  /** list: every second instance is missing, and the totals agree. */
  | 'partial_listing'
  /** list: the same, but the totals give it away. */
  | 'short_listing'
  /** list: each page names a next one. */
  | 'endless_listing'
  /** look_up: the instance comes in an array. */
  | 'array_reply'
  /** destroy: `{success: true}`, and nothing happens. */
  | 'ignored_destroy';

export type Fault = Failure | Quirk | CannedReply;

export interface FaultOptions {
  /** Calls to let through first. */
  skip?: number;
  /** The call has its effect, and only the reply goes wrong. */
  applied?: boolean;
}

export interface Injection extends Required<FaultOptions> {
  operation: Operation | 'any';
  fault: Fault;
  times: number;
}

/** Faults waiting for calls. Each call meets at most one: the earliest injected that fits it. */
export class Faults {
  private readonly pending = new Set<Injection>();

  /** For the next call, or the next `times` calls. */
  next(
    operation: Operation | 'any',
    fault: Fault,
    options: FaultOptions & { times?: number } = {},
  ): this {
    this.pending.add({ operation, fault, times: 1, skip: 0, applied: false, ...options });
    return this;
  }

  /** Until the function that it returns is called. */
  always(operation: Operation | 'any', fault: Fault, options: FaultOptions = {}): () => void {
    const injection = { operation, fault, times: Infinity, skip: 0, applied: false, ...options };
    this.pending.add(injection);
    return () => void this.pending.delete(injection);
  }

  liftAll(): void {
    this.pending.clear();
  }

  take(operation: Operation): Injection | null {
    for (const injection of this.pending) {
      if (injection.operation !== operation && injection.operation !== 'any') continue;
      if (injection.skip-- > 0) continue;
      if (--injection.times <= 0) this.pending.delete(injection);
      return injection;
    }
    return null;
  }
}
