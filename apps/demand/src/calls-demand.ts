import type { QueueFigures } from '@drover/dispatch';
import { HOUR, rfc3339, SECOND, type Demand, type Instant } from '@drover/fleet';
import { typeOf } from './curio/calls';
import { PROOF_TYPES, total } from './curio/tasks';

/** Demand by Curio's open calls alone, for a Drover that cannot read its database. */
export function demandOfCalls(figures: QueueFigures, now: Instant): Demand {
  const { calls, full } = figures;
  const countsOf = (some: typeof calls) => ({
    pending: total(some, 'waiting'),
    running: total(some, 'proving'),
  });
  const oldestOf = (some: typeof calls) => Math.max(0, ...some.map((one) => one.oldest_wait_s));
  const rentable = calls.filter(({ for_rentals }) => for_rentals);
  const hasOwnOnlyWork = calls.some((one) => !one.for_rentals && one.waiting + one.proving > 0);
  // A full queue hides arrivals, and a count of under an hour's would pass for a slow hour.
  const knowsArrivals = !hasOwnOnlyWork && !full && figures.uptime_s * SECOND >= HOUR;
  return {
    observed_at: rfc3339(now),
    source: 'dispatcher',
    ...countsOf(calls),
    by_type: Object.fromEntries(
      PROOF_TYPES.map((type) => [type, countsOf(calls.filter((one) => typeOf(one) === type))]),
    ),
    arrivals_per_hr: figures.arrivals,
    completions_per_hr: figures.completions,
    failures_per_hr: figures.failures,
    oldest_wait_s: oldestOf(calls),
    wait_p95_s: figures.wait_p95_s,
    upcoming: [],
    capped: full,
    dispatch: {
      for_rentals: {
        pending: total(rentable, 'waiting'),
        upcoming: [],
        oldest_wait_s: oldestOf(rentable),
        arrivals_per_hr: knowsArrivals ? figures.arrivals : null,
      },
      most_gpus: full ? figures.peak_gpus : null,
      stopped: false,
      unclaimed: 0,
      need_machine: figures.need_machine,
      call_timeout_s: figures.call_timeout_s,
    },
  };
}
