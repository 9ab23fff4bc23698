import { newEvent, type NewEvent } from '../events';
import { SECOND, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';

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
