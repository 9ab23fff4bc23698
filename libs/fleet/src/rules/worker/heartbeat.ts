import type { z } from 'zod';
import { newEvent, type NewEvent } from '../../events';
import { Vitals, type Directive } from '../../model/heartbeat';
import type { Usage } from '../../model/lifecycle';
import { HOUR, SECOND, type Instant } from '../../model/time';
import { nextHealth, type WorkerHealth } from '../../observed/worker-health';
import type { Observed } from '../../observed/observed';
import { mayBeToldToStop, type Fleet } from '../../state/fleet';
import { isBooting, isLive, isWorking, type Instance } from '../../state/instance';
import { PROOFS_FOR_A_RATE } from '../../state/track-record';
import { answer, refuse, rule, type Context, type Decision } from '../decision';
import { believedVitals } from '../dispatch/loans';
import { about, killUnlessHeld, type Verdict } from '../transitions';
import { callerProblem, Step } from './caller';

const Beat = Step.extend({ vitals: Vitals });
type Beat = z.infer<typeof Beat>;

/** The count is the host's word. Far above its own benchmark, it is not believed. */
const MOST_TIMES_THE_BENCHMARK = 2;

export const heartbeat = rule(Beat, decide, (observed, beat, fleet, now) => {
  const instance = fleet.instances.get(beat.uuid);
  if (!instance || callerProblem(fleet, beat)) return observed;
  return {
    ...observed,
    worker_health: observed.worker_health.set(
      beat.uuid,
      healthOf(fleet, instance, beat, observed, now),
    ),
  };
});

function decide(fleet: Fleet, beat: Beat, context: Context): Decision<{ directive: Directive }> {
  const refused = callerProblem(fleet, beat);
  if (refused) return refused;
  const instance = fleet.instances.get(beat.uuid);
  if (!instance || !isLive(instance)) {
    return answer({ directive: mayBeToldToStop(fleet, instance) ? 'stop' : 'drain' });
  }
  // The log may have lost the end of its boot. This makes it report each step again.
  if (
    beat.vitals.prover_up &&
    isBooting(instance) &&
    instance.entered_at <= (fleet.frozen_at ?? 0)
  ) {
    return refuse('not_found', 'The log does not show this worker as running. Call /register.');
  }

  const { observed, now } = context;
  const vitals = believedVitals(fleet, instance, beat.vitals, context);
  const health = healthOf(fleet, instance, beat, observed, now);
  const heard = {
    ...context,
    observed: { ...observed, worker_health: observed.worker_health.set(beat.uuid, health) },
  };
  const verdict = reasonToEnd(instance, vitals, observed.worker_health.get(beat.uuid));
  const judged = verdict
    ? killUnlessHeld(fleet, instance, verdict, heard)
    : recovery(instance, vitals);
  if (judged[0]?.type === 'drover.instance.killed') return answer({ directive: 'stop' }, ...judged);

  return answer(
    { directive: instance.state === 'draining' ? 'drain' : 'run' },
    ...judged,
    ...(instance.reporting
      ? usageIfDue(fleet, instance, health, now)
      : [newEvent('drover.instance.reporting', instance.uuid, about(instance, 'worker'))]),
  );
}

const healthOf = (fleet: Fleet, instance: Instance, beat: Beat, observed: Observed, now: Instant) =>
  nextHealth(observed.worker_health.get(instance.uuid), {
    instance,
    vitals: believedVitals(fleet, instance, beat.vitals, { observed, now }),
    now,
    heartbeatTimeoutS: fleet.settings.heartbeat_timeout_s,
  });

function reasonToEnd(instance: Instance, vitals: Vitals, last?: WorkerHealth): Verdict | null {
  if (vitals.gave_up) {
    const reason = 'the worker gave up, because its prover or a step of its boot kept failing';
    return { actor: 'controller', cause: 'unhealthy', fault: 'machine', reason };
  }
  // An idle worker that has not heard of the drain yet may take a task at any moment.
  const takesNoMore = vitals.cordoned ?? last?.told_to_drain;
  if (instance.state === 'draining' && vitals.busy === false && takesNoMore) {
    return { actor: instance.drained_by ?? 'controller', cause: 'scaled_down', reason: 'drained' };
  }
  return null;
}

const recovery = (instance: Instance, { prover_up }: Vitals): NewEvent[] =>
  instance.suspension?.provisional && prover_up && isWorking(instance)
    ? [newEvent('drover.instance.reinstated', instance.uuid, about(instance, 'worker'))]
    : [];

function usageIfDue(
  fleet: Fleet,
  instance: Instance,
  { usage }: WorkerHealth,
  now: Instant,
): NewEvent[] {
  const since = instance.usage_at ?? instance.running_at ?? now;
  if (!isWorking(instance) || now - since < fleet.settings.usage_interval_s * SECOND) return [];
  const data = { ...about(instance, 'worker'), usage, real_rate: realRate(instance, usage) };
  return [newEvent('drover.instance.usage', instance.uuid, data)];
}

function realRate({ usage: before, bench_rate }: Instance, usage: Usage): number | null {
  const proofs = usage.proofs - before.proofs;
  const rate = proofs / (((usage.busy_s - before.busy_s) * SECOND) / HOUR);
  // The first count may include the benchmark's proofs, or a time before Drover knew the worker.
  if (before.counter === null || proofs < PROOFS_FOR_A_RATE) return null;
  return rate <= (bench_rate ?? 0) * MOST_TIMES_THE_BENCHMARK ? rate : null;
}
