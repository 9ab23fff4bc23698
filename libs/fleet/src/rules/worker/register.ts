import { z } from 'zod';
import { fact } from '../../events';
import { claimedVastId } from '../../model/labels';
import type { Auth } from '../../model/lifecycle';
import { instanceLabelled, instanceRenting, type Fleet } from '../../state/fleet';
import { isLive, isOurLaunch, type Instance } from '../../state/instance';
import { answer, refuse, rule, type Decision } from '../decision';
import { about } from '../transitions';
import { barred, Caller, notYours, Step } from './caller';

export interface Identity {
  uuid: string;
  runner_id: number;
}

/** vast-manager's gate for a worker that names none. */
const DEFAULT_MIN_RATE = 50;

export const register = rule(
  z.object({
    caller: Caller,
    label: z.string().min(1).max(256),
    min_rate: z.number().max(1e6).nullish(),
  }),
  (fleet, { caller, label, min_rate }, { newId }): Decision<Identity> => {
    if (caller.auth === 'instance') return registerLaunched(fleet, caller.uuid, label, 'instance');

    const renter = instanceRenting(fleet, claimedVastId(label));
    if (renter && isOurLaunch(renter)) {
      const isLegacy = caller.auth === 'none' && renter.auth !== 'instance';
      return isLegacy ? registerLaunched(fleet, renter.uuid, label, 'none') : notYours();
    }

    const known = instanceLabelled(fleet, label) ?? (renter && isLive(renter) ? renter : undefined);
    if (known?.runner_id) {
      const { uuid, runner_id } = known;
      return barred(fleet, { caller, uuid }) ?? answer({ uuid, runner_id });
    }

    const identity = { uuid: newId(), runner_id: fleet.last_runner_id + 1 };
    return answer(
      identity,
      fact('drover.instance.registered', identity.uuid, {
        actor: 'worker',
        label,
        machine_id: null,
        gpu_name: null,
        num_gpus: null,
        dph: 0,
        from: null,
        to: 'registered',
        runner_id: identity.runner_id,
        min_rate: min_rate && min_rate > 0 ? min_rate : DEFAULT_MIN_RATE,
        auth: caller.auth,
      }),
    );
  },
);

function registerLaunched(
  fleet: Fleet,
  uuid: string,
  label: string,
  auth: Auth,
): Decision<Identity> {
  const instance = fleet.instances.get(uuid);
  const known = instance ?? fleet.ended.get(uuid);
  // Its launch is missing from the log. The next listing finds its label and adopts it.
  if (!known) return refuse('not_found', `There is no instance ${uuid} yet. Try again shortly.`);
  if (known.runner_id !== null) return answer({ uuid, runner_id: known.runner_id });
  if (!instance || !isLive(instance)) return refuse('killed', `Instance ${uuid} was killed.`);
  const runner_id = fleet.last_runner_id + 1;
  return answer({ uuid, runner_id }, registered(instance, { label, runner_id, auth }));
}

const registered = (instance: Instance, worker: { label: string; runner_id: number; auth: Auth }) =>
  fact('drover.instance.registered', instance.uuid, {
    ...about(instance, 'worker'),
    ...worker,
    from: instance.state,
    to: 'registered',
    // The launch fixed the gate. The host has no say in it.
    min_rate: instance.min_rate,
  });

/** Records nothing: it tells a worker its runner id, and the gateway whether to take its logs. */
export const identify = rule(Step, (fleet, step) => {
  const known = fleet.instances.get(step.uuid) ?? fleet.ended.get(step.uuid);
  return barred(fleet, step) ?? answer({ runner_id: known?.runner_id ?? null });
});
