import { z } from 'zod';
import { SECOND, type Instant } from '../../model/time';
import { silenceOf, type Senses } from '../../senses/senses';
import type { Fleet } from '../../state/fleet';
import type { Instance } from '../../state/instance';
import { answer, nothingNew, rule, type Context } from '../decision';
import * as field from '../fields';

/** Gateways announce themselves every second. */
const SHORTEST_OUTAGE = 3 * SECOND;

/** A break that is brief beside the deadline costs no worker its life, and restarts no clock. */
export function isListening({ settings }: Fleet, senses: Senses, now: Instant): boolean {
  const tolerated = Math.max(SHORTEST_OUTAGE, (settings.heartbeat_timeout_s * SECOND) / 20);
  return now - senses.listened_until <= tolerated;
}

/** Tells this controller from that of any other Drover, even one with a copy of its log. */
const runOf = ({ started_at }: Senses): string => started_at.toString(36);

const Admission = z.object({ tokenless: z.boolean(), join_key: z.string().nullable() });

export const announceGateway = rule(
  z.object({ admission: Admission.optional() }),
  (_, __, { senses }) => answer({ run: runOf(senses) }),
  (senses, { admission = null }, fleet, now) => ({
    ...senses,
    admission,
    listening_since: isListening(fleet, senses, now) ? senses.listening_since : now,
    listened_until: now,
  }),
);

/** What came of a call to the public URL: the run that answered, or a failure. */
export const reportUrlCheck = rule(
  z.object({ url: z.string(), run: z.string().nullish(), failure: field.reason.optional() }),
  nothingNew,
  (senses, { url, run, failure }, _, now) => {
    const stranger = run ? 'leads to another Drover' : 'does not lead to Drover';
    const problem = failure ?? (run === runOf(senses) ? null : stranger);
    // A worker that was turned away until now gets the time to call again.
    const isMended = problem === null && Boolean(senses.url_check?.problem);
    const listening_since = isMended ? now : senses.listening_since;
    return { ...senses, listening_since, url_check: { at: now, url, problem } };
  },
);

export const halfTimeout = ({ settings }: Fleet): number =>
  (settings.heartbeat_timeout_s * SECOND) / 2;

export function isSilent(fleet: Fleet, instance: Instance, { senses }: Context): boolean {
  const atWork = senses.listened_until - (instance.running_at ?? Infinity);
  return Math.min(atWork, silenceOf(senses, instance.uuid)) >= halfTimeout(fleet);
}
