import { z } from 'zod';
import { after, answer, refuse, rule, whileFrozen, type Context, type Decision } from '../decision';
import { newEvent, type NewEvent } from '../events';
import { ProofKinds, WorkerMode } from '../model/jobs';
import { claimedVastId } from '../model/rental';
import { instanceLabelled, instanceRenting, lastHolderOf, type Fleet } from '../state/fleet';
import { isLive, isOurLaunch, openClaim } from '../state/instance';
import { aboutLabel, moving } from '../transitions';
import { mayBeToldToStop } from './destroy';
import { billingStarted } from './ledger';
import { reconcile } from './ownership';
import { Caller, callerProblem, notYours, Step } from './worker-auth';

interface Identity {
  uuid: string;
  runner_id: number;
  /** What to fetch parameters for. Absent for a worker that finds its own work. */
  proof_kinds?: ProofKinds;
}

/** What a worker says of itself. For one that Drover launched, the launch holds. */
export const Registration = z.object({
  label: z.string().min(1).max(256),
  min_rate: z.number().max(1e6).nullish(),
  mode: WorkerMode.default('custom'),
  proof_kinds: ProofKinds.optional(),
  num_gpus: z.number().int().min(1).max(16).optional(),
});

const Register = Registration.extend({
  caller: Caller,
  /** Its token has all the unconfirmed workers that it may have. */
  is_full: z.boolean().optional(),
  /** The runner id of the label's last holder, after whose kill this worker was seen to wait. */
  replaces: z.number().nullish(),
});
type Register = z.infer<typeof Register>;

/** vast-manager's gate for a worker that names none. */
const DEFAULT_MIN_RATE = 50;

export const register = rule(Register, (fleet, worker, context): Decision<Identity> => {
  const { caller, label, min_rate } = worker;
  if (caller.auth === 'instance') return registerLaunched(fleet, caller.uuid, worker, context);

  const renter = instanceRenting(fleet, claimedVastId(label));
  if (renter && isOurLaunch(renter)) {
    const isLegacy = caller.auth === 'none' && renter.auth !== 'instance';
    return isLegacy ? registerLaunched(fleet, renter.uuid, worker, context) : notYours();
  }

  const known = instanceLabelled(fleet, label) ?? (renter && isLive(renter) ? renter : undefined);
  if (known?.runner_id) {
    const { uuid, runner_id, jobs } = known;
    return (
      callerProblem(fleet, { caller, uuid }) ??
      answer({ uuid, runner_id, proof_kinds: jobs?.kinds })
    );
  }

  const lastHolder = lastHolderOf(fleet, label);
  if (lastHolder !== null && worker.replaces !== undefined && worker.replaces !== lastHolder) {
    return refuse('label_freed', 'A worker with this label has just been killed. Try again.');
  }

  const uuid = context.newId();
  const given = { runner_id: fleet.last_runner_id + 1, proof_kinds: kindsOf(worker, fleet) };
  const usualGate = caller.auth === 'own' ? 0 : DEFAULT_MIN_RATE;
  const joined = answer(
    { uuid, ...given },
    newEvent('drover.instance.registered', uuid, {
      ...aboutLabel(label, 'worker'),
      num_gpus: worker.num_gpus ?? null,
      from: null,
      to: 'registered',
      ...given,
      min_rate: min_rate && min_rate > 0 ? min_rate : usualGate,
      auth: caller.auth,
      ...(caller.auth === 'join' && {
        join_key: context.observed.admission?.join_key ?? undefined,
      }),
    }),
  );
  if (!worker.is_full || wouldBeConfirmed(fleet, label, joined.events, context)) return joined;
  return refuse(
    'too_many',
    'Too many workers whose rentals vast.ai has not confirmed. Raise DROVER_MAX_UNCONFIRMED.',
  );
});

/** Whether it is the first to name a listed rental that the next listing will give it. */
function wouldBeConfirmed(
  fleet: Fleet,
  label: string,
  events: NewEvent[],
  context: Context,
): boolean {
  const rental = context.observed.sightings.get(claimedVastId(label) ?? 0)?.rental;
  if (!rental || fleet.instances.some((other) => openClaim(other) === rental.vast_id)) return false;
  const confirmation = reconcile(after(fleet, events, context.now), rental, context);
  return confirmation.some(({ subject }) => subject === events[0]?.subject);
}

function kindsOf({ caller, mode, proof_kinds }: Register, { settings }: Fleet) {
  if (mode === 'custom' || caller.auth === 'none') return undefined;
  // Nobody else may take the operator's Snap proofs.
  return proof_kinds ?? (caller.auth === 'own' ? 'porep,snap' : settings.proof_kinds);
}

function registerLaunched(
  fleet: Fleet,
  uuid: string,
  worker: Register,
  context: Context,
): Decision<Identity> {
  const instance = fleet.instances.get(uuid);
  const known = instance ?? fleet.ended.get(uuid);
  // Its launch is missing from the log. The next listing finds its label and adopts it.
  if (!known) return refuse('not_found', `There is no instance ${uuid} yet. Try again shortly.`);
  if (known.runner_id !== null) {
    return answer({ uuid, runner_id: known.runner_id, proof_kinds: instance?.jobs?.kinds });
  }
  if (!instance || !isLive(instance)) {
    const killed = refuse('killed', `Instance ${uuid} was killed.`);
    return mayBeToldToStop(fleet, instance) ? killed : whileFrozen(fleet);
  }

  const { auth } = worker.caller;
  const { launch } = instance;
  const proof_kinds = launch && auth !== 'none' ? launch.proof_kinds : kindsOf(worker, fleet);
  const given = { runner_id: fleet.last_runner_id + 1, proof_kinds };
  return answer(
    { uuid, ...given },
    newEvent('drover.instance.registered', uuid, {
      ...moving(instance, 'registered', 'worker'),
      ...given,
      label: worker.label,
      auth,
      // The launch fixed the gate. The host has no say in it.
      min_rate: instance.min_rate,
      ...billingStarted(instance, context),
    }),
  );
}

/** Records nothing: it tells a worker its runner id, and the gateway whether to take its logs. */
export const identify = rule(Step, (fleet, step) => {
  const known = fleet.instances.get(step.uuid) ?? fleet.ended.get(step.uuid);
  return callerProblem(fleet, step) ?? answer({ runner_id: known?.runner_id ?? null });
});
