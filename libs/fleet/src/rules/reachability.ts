// Whether workers could have reached this Drover. Only then does their silence count.
import { z } from 'zod';
import { answer, nothingNew, rule, type Context } from '../decision';
import * as field from '../model/fields';
import { MINUTE, SECOND, type Instant } from '../model/time';
import { silenceOf, type Observed, type UrlCheck } from '../observed';
import type { Fleet } from '../state/fleet';
import type { Instance } from '../state/instance';
import { problem, type AlertCheck } from './alerts';

/** Gateways announce themselves every second. */
export const SHORTEST_OUTAGE = 3 * SECOND;

/** A break that is brief beside the deadline costs no worker its life, and restarts no clock. */
export function isListening({ settings }: Fleet, observed: Observed, now: Instant): boolean {
  const tolerated = Math.max(SHORTEST_OUTAGE, (settings.heartbeat_timeout_s * SECOND) / 20);
  return now - observed.listened_until <= tolerated;
}

const GATEWAYS_REMEMBERED = 200;

const Admission = z.object({ tokenless: z.boolean(), join_key: z.string().nullable() });

export const announceGateway = rule(
  z.object({ gateway: field.key.default('unnamed'), admission: Admission.optional() }),
  nothingNew,
  (observed, { gateway, admission }, fleet, now) => {
    const { gateways, admission: last } = observed;
    const isSame =
      last?.join_key === admission?.join_key && last?.tokenless === admission?.tokenless;
    return {
      ...observed,
      gateways: gateways.includes(gateway)
        ? gateways
        : [...gateways, gateway].slice(-GATEWAYS_REMEMBERED),
      admission: admission && !isSame ? { ...admission, since: now } : last,
      listening_since: isListening(fleet, observed, now) ? observed.listening_since : now,
      listened_until: now,
    };
  },
);

/** What came of a call to the public URL. It asks for another soon while a freeze depends on one. */
export const reportUrlCheck = rule(
  z.object({ url: z.string(), gateway: field.key.optional(), failure: field.reason.optional() }),
  ({ frozen }, check, { observed }) =>
    answer({ again: frozen === null && outcomeOf(check, observed) === 'another' }),
  (observed, check, fleet, now) => {
    const last = observed.url_check;
    const isChange = !last || outcomeOf(last, observed) !== outcomeOf(check, observed);
    // After a long spell in which nobody got through, workers get the time to call again.
    const wasCutOff =
      last?.failure !== undefined &&
      now - last.since >= halfTimeout(fleet) &&
      !observed.worker_health.some(({ heard_at }) => heard_at > last.since);
    return {
      ...observed,
      listening_since: isChange && wasCutOff ? now : observed.listening_since,
      url_check: { ...check, at: now, since: isChange ? now : last.since },
    };
  },
);

function outcomeOf({ gateway }: Pick<UrlCheck, 'gateway'>, { gateways }: Observed) {
  if (gateway === undefined) return 'failed';
  return gateways.includes(gateway) ? 'ours' : 'another';
}

/** `maybe` until the answers span a time in which a gateway of ours would have announced itself. */
export function leadsElsewhere(observed: Observed): boolean | 'maybe' {
  const check = observed.url_check;
  if (!check || outcomeOf(check, observed) !== 'another') return false;
  return Math.min(check.at, observed.listened_until) - check.since >= SHORTEST_OUTAGE || 'maybe';
}

export const halfTimeout = ({ settings }: Fleet): number =>
  (settings.heartbeat_timeout_s * SECOND) / 2;

export function isSilent(fleet: Fleet, instance: Instance, { observed }: Context): boolean {
  const atWork = observed.listened_until - (instance.running_at ?? Infinity);
  return Math.min(atWork, silenceOf(observed, instance)) >= halfTimeout(fleet);
}

export const ELSEWHERE = 'DROVER_PUBLIC_URL leads to another Drover';

/** A worker that sends heartbeats is alive, whatever the marketplace shows. */
export function isQuiet({ settings }: Fleet, instance: Instance, { observed }: Context): boolean {
  const usualPause = observed.worker_health.get(instance.uuid)?.gap ?? 0;
  const patience = 2 * Math.max(settings.monitor_interval_s * SECOND, usualPause);
  return instance.state === 'launching' || silenceOf(observed, instance) >= patience;
}

export const sweepingSince = ({ swept }: Observed, now: Instant): Instant =>
  now - swept.until > MINUTE ? now : swept.since;

export const noGateway: AlertCheck = (_, { observed, now }) => {
  if (now - observed.listened_until <= MINUTE) return false;
  // A controller that took no commands could not have heard one.
  if (now - sweepingSince(observed, now) <= MINUTE) return 'unknown';
  return problem(
    'No gateway is running, so workers cannot report and their deadlines are suspended.',
  );
};
