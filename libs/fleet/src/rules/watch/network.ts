import { z } from 'zod';
import type { Fact } from '../../events';
import { HOUR, SECOND, type Instant } from '../../model/time';
import { silenceOf, type Senses } from '../../senses/senses';
import { instancesWhere, type Fleet } from '../../state/fleet';
import { isWorking, type Instance } from '../../state/instance';
import { clear, raise } from '../alerts';
import { nothingNew, rule, type Context } from '../decision';

export const NETWORK_SUSPECTED = 'network_suspected';
const HOLD = HOUR;
const FEWEST_FOR_SUSPICION = 3;

/** Gateways announce themselves every second. */
const SHORTEST_OUTAGE = 3 * SECOND;

/** A break that is brief beside the deadline costs no worker its life, and restarts no clock. */
export function isListening({ settings }: Fleet, senses: Senses, now: Instant): boolean {
  const tolerated = Math.max(SHORTEST_OUTAGE, (settings.heartbeat_timeout_s * SECOND) / 20);
  return now - senses.listened_until <= tolerated;
}

export const announceGateway = rule(z.object({}), nothingNew, (senses, _, fleet, now) => ({
  ...senses,
  listening_since: isListening(fleet, senses, now) ? senses.listening_since : now,
  listened_until: now,
}));

const halfTimeout = ({ settings }: Fleet): number => (settings.heartbeat_timeout_s * SECOND) / 2;

export function isSilent(fleet: Fleet, instance: Instance, { senses }: Context): boolean {
  const atWork = senses.listened_until - (instance.running_at ?? Infinity);
  return Math.min(atWork, silenceOf(senses, instance.uuid)) >= halfTimeout(fleet);
}

export function networkHoldEnds({ desk }: Fleet): Instant | null {
  const alert = desk.alerts.get(NETWORK_SUSPECTED);
  return alert ? alert.raised_at + HOLD : null;
}

export const silenceIsExcused = (fleet: Fleet, { now }: Context): boolean =>
  now < (networkHoldEnds(fleet) ?? 0);

/** Workers on strangers' machines do not die together. If most fall silent, the fault is ours. */
function massSilence(fleet: Fleet, context: Context): { silent: number; of: number } | null {
  const expected = instancesWhere(fleet, (one) => isWorking(one) && one.reporting);
  const silent = expected.filter((instance) => isSilent(fleet, instance, context)).length;
  const isMass = silent >= FEWEST_FOR_SUSPICION && silent > expected.length / 2;
  return isMass ? { silent, of: expected.length } : null;
}

export function suspectNetwork(fleet: Fleet, context: Context): Fact[] {
  const found = massSilence(fleet, context);
  if (!found) return [];
  return raise(fleet, {
    key: NETWORK_SUSPECTED,
    severity: 'critical',
    message:
      `${found.silent} of ${found.of} workers fell silent together, so the network is suspected. ` +
      'Check that they can reach DROVER_PUBLIC_URL. For an hour, none is killed or replaced.',
    standing: true,
  });
}

export function trustNetworkAgain(fleet: Fleet, context: Context): Fact[] {
  const { listening_since, listened_until } = context.senses;
  const canTell = listened_until - listening_since >= halfTimeout(fleet);
  if (networkHoldEnds(fleet) === null || !canTell || massSilence(fleet, context)) return [];
  return clear(fleet, NETWORK_SUSPECTED);
}
