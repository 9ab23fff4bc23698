// When a day's or a month's money runs out: the warning, and in `auto` the drain that keeps the cap.
// The controller drains by itself, because the agent may be down and its model may decline.
import type { Context } from '../decision';
import type { NewEvent } from '../events';
import { sum, usd } from '../model/figures';
import { DAY, HOUR, SECOND, type Instant } from '../model/time';
import { rateOf } from '../rates';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isHeld, isOutbid, mayBeBilling, type Instance } from '../state/instance';
import { minuteOf } from '../text/words';
import { kill } from '../transitions';
import { problem, type AlertCheck } from './alerts';
import {
  allowancesOf,
  hoursIn,
  isStaying,
  timeToDestroy,
  timeToDrain,
  toKeepWorkers,
  type Allowance,
} from './allowances';
import { ROUNDING } from './budget';
import { draining } from './drain';
import { endOfHold } from './holds';

const needsDrain = (instance: Instance): boolean =>
  instance.state === 'running' && !isOutbid(instance);

/** Stops as few workers as leave the money for every drain. No hold outlasts a cap. */
export function stopBeforeCap(fleet: Fleet, context: Context): NewEvent[] {
  const { settings, frozen } = fleet;
  const { now } = context;
  const allowances = settings.mode === 'auto' && frozen === null ? allowancesOf(fleet, now) : [];
  if (allowances.length === 0) return [];
  const staying = instancesWhere(fleet, isStaying);
  const { span } = toKeepWorkers(fleet);
  const dph = sum(staying.map((one) => one.dph));
  const gaps = allowances
    .filter((one) => hoursIn(one, now, span) > 0)
    .map((one) => ({ ...one, usd: dph * hoursIn(one, now, span) - one.left }));
  const widest = () => gaps.find((gap) => gap.usd > ROUNDING);
  const first = widest();
  if (!first) return [];

  const reason = `${first.cap} (${usd(first.limit)}) is running out`;
  const end = (instance: Instance) =>
    kill(fleet, instance, { actor: 'controller', cause: 'scaled_down', reason }, context);
  // An outage or a hold puts a drain's deadline off, and there is no money for that.
  const events = instancesWhere(fleet, (one) => isOverdue(fleet, one, now)).flatMap(end);
  for (const instance of stopOrder(fleet, staying, now)) {
    if (!widest()) break;
    const takes = needsDrain(instance) ? timeToDrain(settings) : timeToDestroy(settings);
    for (const gap of gaps)
      gap.usd -= instance.dph * (hoursIn(gap, now, span) - hoursIn(gap, now, takes));
    events.push(
      ...(needsDrain(instance)
        ? [...endOfHold(instance, now, 'controller'), draining(instance, 'controller', reason)]
        : end(instance)),
    );
  }
  return events;
}

const isOverdue = ({ settings }: Fleet, instance: Instance, now: Instant): boolean =>
  instance.state === 'draining' &&
  mayBeBilling(instance) &&
  now - instance.entered_at >= settings.drain_timeout_s * SECOND;

/** Those that do no work, then the dearest proofs, and last what an operator holds. */
function stopOrder(fleet: Fleet, instances: Instance[], now: Instant): Instance[] {
  const rank = (one: Instance) => 2 * Number(isHeld(one, now)) + Number(needsDrain(one));
  const perProof = (one: Instance) => one.dph / Math.max(1, rateOf(fleet, one));
  return instances.toSorted((a, b) => rank(a) - rank(b) || perProof(b) - perProof(a));
}

/** The first cap to run out within its period at the present rate, and when. */
export function runningOut(
  fleet: Fleet,
  now: Instant,
): (Allowance & { at: Instant; dph: number }) | null {
  const dph = sum(instancesWhere(fleet, isStaying).map((one) => one.dph));
  const ends = allowancesOf(fleet, now).flatMap((allowance) => {
    const at = now + (Math.max(0, allowance.left) / dph) * HOUR;
    return allowance.from <= now && at < allowance.to ? { ...allowance, at, dph } : [];
  });
  return ends.sort((one, other) => one.at - other.at)[0] ?? null;
}

const NOTICE = { max_daily_usd: 6 * HOUR, max_monthly_usd: 2 * DAY };
const NEARLY_ALL = 0.9;

export const moneyRunningOut: AlertCheck = (fleet, { now }) => {
  const out = runningOut(fleet, now);
  if (out && out.at - now <= NOTICE[out.cap]) {
    const { cap, limit, at, dph } = out;
    const { mode } = fleet.settings;
    const drains = mode === 'auto' && fleet.frozen === null;
    const then = drains
      ? 'Drover drains the workers in time.'
      : `Nothing is drained without you while the ${fleet.frozen === null ? `mode is ${mode}` : 'fleet is frozen'}.`;
    return problem(
      `At ${usd(dph)} an hour, ${cap} (${usd(limit)}) runs out at ${minuteOf(at)} UTC. ${then}`,
      { subjects: [cap] },
    );
  }
  // It stays open once the workers have gone, or its end would read as good news.
  const spent = allowancesOf(fleet, now).findLast(
    ({ limit, left }) => limit > 0 && limit - left >= NEARLY_ALL * limit,
  );
  if (!spent) return false;
  const { cap, limit, name, to } = spent;
  return problem(
    `Over ${100 * NEARLY_ALL}% of ${cap} (${usd(limit)}) is spent ${name}. It starts afresh at ${minuteOf(to)} UTC.`,
    { subjects: [cap] },
  );
};
