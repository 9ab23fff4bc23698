// One launch makes at most one rental: each create call is recorded before it is sent.
import { z } from 'zod';
import {
  answer,
  nothingNew,
  record,
  refuse,
  rule,
  whileFrozen,
  type Context,
  type Decision,
} from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import type { WorkerMode } from '../model/jobs';
import { Fault } from '../model/lifecycle';
import { diskDph } from '../model/offer';
import { bareRental, type RentalFacts } from '../model/rental';
import { MINUTE, rfc3339, SECOND, formatSpan, type Instant } from '../model/time';
import { onstartOf, type Settings } from '../settings';
import { instanceRenting, instancesWhere, type Fleet } from '../state/fleet';
import { isBid, isLive, isOutbid, type Instance, type Launch } from '../state/instance';
import { about, destroyed, kill, killEvenIfFrozen, rented, type KillDetails } from '../transitions';
import { budgetOf } from './budget';
import { outbid } from './outbid';

/** Permission to send one create call. */
export interface CreateGrant {
  offer_id: number;
  /** Dollars per hour for the GPUs. Absent if on demand. */
  bid?: number;
  label: string;
  image: string;
  disk_gb: number;
  onstart: string;
  min_rate: number;
  worker_mode: WorkerMode;
}

const Attempt = z.object({ uuid: field.uuid, attempt_id: field.key });

const failed = (reason: string, fault: KillDetails['fault'] = null): KillDetails => ({
  actor: 'provisioner',
  cause: 'launch_failed',
  reason,
  fault,
});

export const attempt = rule(
  Attempt.extend({ token_sha256: field.key.optional() }),
  (fleet, { uuid, attempt_id, token_sha256 }, context): Decision<CreateGrant> => {
    if (fleet.frozen) return whileFrozen(fleet);
    const instance = fleet.instances.get(uuid);
    if (!instance?.launch || instance.state !== 'launching' || instance.rental) {
      return refuse('wrong_state', `${uuid} does not await a rental.`);
    }
    const { label, min_rate, launch, bid } = instance;
    const { image, disk_gb, offer } = launch;
    const onstart = onstartOf(fleet.settings);
    const worker_mode: WorkerMode = launch.proof_kinds ? 'dispatch' : 'custom';
    const order = { offer_id: offer.id, ...(bid !== undefined && { bid }), label, image, disk_gb };
    const grant = { ...order, onstart, min_rate, worker_mode };
    // The same provisioner, whose first request went unanswered.
    if (instance.attempt?.id === attempt_id) return answer(grant);
    if (instance.attempt) return refuse('wrong_state', `A create call for ${uuid} may be out.`);

    if (context.now >= createDeadline(instance, fleet.settings).at) {
      return refuse('wrong_state', `The launch of ${uuid} is too old to be sent.`);
    }
    // A cap may have been lowered while the launch waited for its turn.
    const { breach } = budgetOf(fleet, context.now);
    if (breach) {
      const events = kill(
        fleet,
        instance,
        failed(`not rented, because ${breach.message}`),
        context,
      );
      return { ...refuse(breach.cap, breach.message), events };
    }
    const data = { ...about(instance, 'provisioner'), attempt_id, token_sha256 };
    return answer(grant, newEvent('drover.instance.create_attempted', uuid, data));
  },
);

/** An uncertain outcome is not reported: only a listing can settle it. */
export const CreateOutcome = z.discriminatedUnion('status', [
  z.object({ status: z.literal('created'), vast_id: field.id }),
  z.object({ status: z.literal('stopped'), vast_id: field.id }),
  z.object({ status: z.literal('refused'), reason: field.reason, fault: Fault.nullable() }),
  z.object({ status: z.literal('postponed') }),
]);
export type CreateOutcome = z.infer<typeof CreateOutcome>;

export const reportCreate = rule(
  Attempt.extend({ outcome: CreateOutcome }),
  (fleet, { uuid, attempt_id, outcome }, context) => {
    const instance = fleet.instances.get(uuid);
    // If it has ended meanwhile, a listing finds the rental by its label.
    if (!instance?.launch || instance.attempt?.id !== attempt_id) return nothingNew();
    if ('vast_id' in outcome) {
      const rental = factsFromOffer(outcome.vast_id, instance.launch, instance.dph);
      return record(...created(fleet, instance, rental, outcome.status === 'stopped', context));
    }
    if (instance.rental) return nothingNew();
    if (!isLive(instance)) return record(destroyed(instance, 'it was never rented', context));
    if (outcome.status === 'postponed') {
      return record(
        newEvent('drover.instance.create_postponed', uuid, about(instance, 'provisioner')),
      );
    }
    const details = failed(outcome.reason, outcome.fault);
    return record(
      ...killEvenIfFrozen(fleet, instance, details, context),
      destroyed(instance, 'it was never rented', context),
    );
  },
);

function created(
  fleet: Fleet,
  instance: Instance,
  rental: RentalFacts,
  stopped: boolean,
  context: Context,
): NewEvent[] {
  const isNews = !instance.rental && !instanceRenting(fleet, rental.vast_id);
  const made = isNews ? [rented(instance, rental, { listed: false })] : [];
  if (!stopped || !isLive(instance)) return made;
  if (!isBid(instance)) {
    const details = failed('vast.ai made a stopped instance', 'machine');
    return [...made, ...kill(fleet, instance, details, context)];
  }
  // A listing that has shown the rental is later news than this answer.
  if (instance.listed || isOutbid(instance)) return made;
  const billed = { as: 'stopped', since: rfc3339(instance.attempt?.at ?? context.now) } as const;
  return [...made, outbid(instance, { min_bid: null, billed })];
}

const factsFromOffer = (vastId: number, { offer, disk_gb }: Launch, dph: number): RentalFacts => ({
  ...bareRental(vastId),
  machine_id: offer.machine_id,
  host_id: offer.host_id,
  gpu_name: offer.gpu_name,
  num_gpus: offer.num_gpus,
  dph_total: dph,
  disk_dph: diskDph(offer, disk_gb),
  inet_down_cost: offer.inet_down_cost,
  end_date: offer.end_date,
  geolocation: offer.geolocation,
  cpu_name: offer.cpu_name,
  cpu_ram_mb: offer.cpu_ram,
  gpu_ram_mb: offer.gpu_ram,
});

/** A launch that could not be sent for this long rests on an old price and an old need. */
const LONGEST_WAIT_TO_CREATE = 15 * MINUTE;

/** vast.ai takes a create call every 4.5 seconds, and the provisioner's other calls go first. */
const TIME_FOR_EACH_CREATE = 10 * SECOND;

export function createDeadline({ entered_at, launch }: Instance, settings: Settings) {
  const setting = 'register_timeout_s';
  const itsTurn = (launch?.behind ?? 0) * TIME_FOR_EACH_CREATE;
  const wait = itsTurn + Math.min(settings[setting] * SECOND, LONGEST_WAIT_TO_CREATE);
  const reason = `it could not be rented within ${formatSpan(wait)}`;
  return {
    at: entered_at + wait,
    setting,
    cause: 'launch_failed',
    reason,
    fault: 'drover',
  } as const;
}

/** A create call with no clear answer made nothing, if its label has not shown for so long. */
export function writeOffUnmade(fleet: Fleet, listedAt: Instant, context: Context): NewEvent[] {
  const longAgo = listedAt - fleet.settings.register_timeout_s * SECOND;
  return instancesWhere(
    fleet,
    ({ kill: killed, launch, attempt, rental }) =>
      // With no attempt, a crash came between the kill and the end of its record.
      killed !== null && launch !== null && !rental && (!attempt || attempt.at <= longAgo),
  ).map((instance) => destroyed(instance, 'no rental ever showed its label', context));
}
