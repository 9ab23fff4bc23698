// A worker's steps from registered to running, and the benchmark gate. Deadlines are in health.ts.
import { answer, nothingNew, record, refuse, rule, whileFrozen } from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { SECOND } from '../model/time';
import { isLive, isWorking, timeOutbid, type Instance } from '../state/instance';
import { about, kill, moving } from '../transitions';
import { mayBeToldToStop } from './destroy';
import { callerProblem, Step } from './worker-auth';

const paramsDone = (instance: Instance): NewEvent =>
  newEvent('drover.instance.params_done', instance.uuid, moving(instance, 'params_done', 'worker'));

export const reportParams = rule(Step, (fleet, step) => {
  const instance = fleet.instances.get(step.uuid);
  return (
    callerProblem(fleet, step) ??
    (instance?.state === 'registered' ? record(paramsDone(instance)) : nothingNew())
  );
});

export const reportBenchmark = rule(Step.extend({ rate: field.rate }), (fleet, step, context) => {
  const refused = callerProblem(fleet, step);
  if (refused) return refused;
  const found = fleet.instances.get(step.uuid);
  if (!found || !isLive(found)) {
    return mayBeToldToStop(fleet, found) ? answer({ passed: false }) : whileFrozen(fleet);
  }
  // Workers retry when a reply is lost, so only the first result counts.
  if (found.state === 'bench_done' || isWorking(found)) return answer({ passed: true });

  const implied = found.state === 'registered' ? [paramsDone(found)] : [];
  const instance: Instance = { ...found, state: 'params_done' };
  const { rate } = step;
  const passed = newEvent('drover.instance.bench_done', instance.uuid, {
    ...moving(instance, 'bench_done', 'worker'),
    rate,
  });
  if (rate >= instance.min_rate) return answer({ passed: true }, ...implied, passed);

  const reason = `bench_rate ${rate.toFixed(1)} below min_rate ${instance.min_rate.toFixed(1)}`;
  const failure = { actor: 'controller', cause: 'bench_failed', reason } as const;
  const killed = kill(fleet, instance, { ...failure, fault: 'machine', rate }, context);
  if (killed.length > 0) return answer({ passed: false }, ...implied, ...killed);
  // A worker that hears of its failure destroys its rental, so the kill waits for the thaw.
  const suspension = { ...about(instance, 'controller'), ...failure };
  const suspended = newEvent('drover.instance.suspended', instance.uuid, suspension);
  return answer({ passed: true }, ...implied, suspended, passed);
});

export const reportRunning = rule(Step, (fleet, step, { now }) => {
  const refused = callerProblem(fleet, step);
  if (refused) return refused;
  const instance = fleet.instances.get(step.uuid);
  if (!instance || !isLive(instance)) {
    return refuse('not_found', `Instance ${step.uuid} was killed.`);
  }
  if (isWorking(instance)) return nothingNew();
  if (instance.state !== 'bench_done') {
    return refuse('no_benchmark', 'This instance has passed no benchmark. Call /bench-done first.');
  }
  return record(
    newEvent('drover.instance.running', instance.uuid, {
      ...moving(instance, 'running', 'worker'),
      boot_s: instance.launch
        ? (now - instance.created_at - timeOutbid(instance, now)) / SECOND
        : null,
    }),
  );
});
