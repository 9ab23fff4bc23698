import { z } from 'zod';
import { SECOND, type Instant } from '../../model/time';
import { silenceOf, type Senses, type UrlCheck } from '../../senses/senses';
import type { Fleet } from '../../state/fleet';
import type { Instance } from '../../state/instance';
import { answer, nothingNew, rule, type Context } from '../decision';
import * as field from '../fields';

/** Gateways announce themselves every second. */
export const SHORTEST_OUTAGE = 3 * SECOND;

/** A break that is brief beside the deadline costs no worker its life, and restarts no clock. */
export function isListening({ settings }: Fleet, senses: Senses, now: Instant): boolean {
  const tolerated = Math.max(SHORTEST_OUTAGE, (settings.heartbeat_timeout_s * SECOND) / 20);
  return now - senses.listened_until <= tolerated;
}

const GATEWAYS_REMEMBERED = 200;

const Admission = z.object({ tokenless: z.boolean(), join_key: z.string().nullable() });

export const announceGateway = rule(
  z.object({ gateway: field.key.default('unnamed'), admission: Admission.optional() }),
  nothingNew,
  (senses, { gateway, admission }, fleet, now) => {
    const { gateways, admission: last } = senses;
    const isSame =
      last?.join_key === admission?.join_key && last?.tokenless === admission?.tokenless;
    return {
      ...senses,
      gateways: gateways.includes(gateway)
        ? gateways
        : [...gateways, gateway].slice(-GATEWAYS_REMEMBERED),
      admission: admission && !isSame ? { ...admission, since: now } : last,
      listening_since: isListening(fleet, senses, now) ? senses.listening_since : now,
      listened_until: now,
    };
  },
);

/** What came of a call to the public URL. It asks for another soon while a freeze depends on one. */
export const reportUrlCheck = rule(
  z.object({ url: z.string(), gateway: field.key.optional(), failure: field.reason.optional() }),
  ({ frozen }, check, { senses }) =>
    answer({ again: frozen === null && outcomeOf(check, senses) === 'another' }),
  (senses, check, fleet, now) => {
    const last = senses.url_check;
    const isChange = !last || outcomeOf(last, senses) !== outcomeOf(check, senses);
    // After a long spell in which nobody got through, workers get the time to call again.
    const wasCutOff =
      last?.failure !== undefined &&
      now - last.since >= halfTimeout(fleet) &&
      !senses.pulses.some(({ heard_at }) => heard_at > last.since);
    return {
      ...senses,
      listening_since: isChange && wasCutOff ? now : senses.listening_since,
      url_check: { ...check, at: now, since: isChange ? now : last.since },
    };
  },
);

function outcomeOf({ gateway }: Pick<UrlCheck, 'gateway'>, { gateways }: Senses) {
  if (gateway === undefined) return 'failed';
  return gateways.includes(gateway) ? 'ours' : 'another';
}

/** `maybe` until the answers span a time in which a gateway of ours would have announced itself. */
export function leadsElsewhere(senses: Senses): boolean | 'maybe' {
  const check = senses.url_check;
  if (!check || outcomeOf(check, senses) !== 'another') return false;
  return Math.min(check.at, senses.listened_until) - check.since >= SHORTEST_OUTAGE || 'maybe';
}

export const halfTimeout = ({ settings }: Fleet): number =>
  (settings.heartbeat_timeout_s * SECOND) / 2;

export function isSilent(fleet: Fleet, instance: Instance, { senses }: Context): boolean {
  const atWork = senses.listened_until - (instance.running_at ?? Infinity);
  return Math.min(atWork, silenceOf(senses, instance.uuid)) >= halfTimeout(fleet);
}
