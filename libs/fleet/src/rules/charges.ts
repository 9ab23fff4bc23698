// vast.ai's own charges: which days are read, whose they are, and whether a host has overcharged.
import { z } from 'zod';
import { inTurn, record, rule } from '../decision';
import { newEvent, type NewEvent } from '../events';
import { Charge, isOvercharge, type Audit } from '../model/charge';
import { sum, usd } from '../model/figures';
import { DAY, dateOf, daysFrom, type Instant } from '../model/time';
import { mostDue } from '../state/bill';
import { instanceRenting, instancesWhere, type Fleet } from '../state/fleet';
import { mayBeBilling } from '../state/instance';
import { accountOf, blankRental, firstDayOf, NO_ACCOUNT, type Account } from '../state/spend';
import { clear, raise } from './alerts';
import { launchedAs } from './ownership';

/** vast.ai says neither how late a charge can be, nor when it is final. */
const CHARGES_CHANGE_FOR = 7 * DAY;

/** The days on which the fleet had a rental, and whose charges may still change. Oldest first. */
export function daysToRead(fleet: Fleet, now: Instant): Instant[] {
  const since = instancesWhere(fleet, mayBeBilling).reduce(
    (first, { billed_from }) => Math.min(first, billed_from ?? first),
    Infinity,
  );
  const live = since === Infinity ? [] : daysFrom(Math.max(since, fleet.charges_settled), now);
  return [...new Set([...Object.keys(fleet.ended_spend).map(Number), ...live])]
    .filter((day) => fleet.charges_settled <= day && day <= now)
    .sort((one, other) => one - other);
}

export const reportCharges = rule(
  z.object({
    day: z.iso.date(),
    charges: z.array(Charge),
    /** These are the day's last, and every earlier day has just been read. */
    is_last: z.boolean().default(true),
  }),
  (fleet, { day: date, charges, is_last }, { now }) => {
    const day = Date.parse(date);
    const steps = charges.map((charge) => (current: Fleet) => book(current, charge, day, now));
    const settles =
      is_last && day >= fleet.charges_settled && now >= day + DAY + CHARGES_CHANGE_FOR;
    const settled = newEvent('drover.fleet.charges_settled', 'fleet', {
      actor: 'provisioner',
      day: date,
    });
    return record(...inTurn(fleet, now, steps), ...(settles ? [settled] : []));
  },
);

/** The record that a rental's charges go to, live or ended. */
interface Holder {
  uuid: string;
  machine_id: number | null;
  first_day: Instant;
  most_due: number | null;
  /** Of the day in question, and of all days. */
  account: Account;
  billed: number;
}

function holderOf(fleet: Fleet, charge: Charge, day: Instant, now: Instant): Holder | null {
  const live = instanceRenting(fleet, charge.vast_id);
  const ended =
    fleet.ended_rentals.get(String(charge.vast_id)) ?? (live ? null : unseen(fleet, charge));
  if (ended) {
    const billed = sum(Object.values(ended.days).map((one) => one.billed ?? 0));
    const most_due = live ? null : ended.most_due;
    return { ...ended, most_due, account: ended.days[day] ?? NO_ACCOUNT, billed };
  }
  if (!live) return null;
  return {
    uuid: live.uuid,
    machine_id: live.machine_id,
    first_day: firstDayOf(live),
    most_due: mostDue(live, now),
    account: accountOf(live, day, day + DAY, now),
    billed: sum((live.ledger.charges ?? []).map((one) => one.usd)),
  };
}

/** A rental that no listing ever showed is known by its label. */
function unseen(fleet: Fleet, charge: Charge) {
  const uuid = launchedAs(fleet, charge);
  const launch = fleet.ended.get(uuid ?? '');
  return uuid !== null && launch ? blankRental(uuid, launch.machine_id) : null;
}

function book(fleet: Fleet, charge: Charge, day: Instant, now: Instant): NewEvent[] {
  const holder = holderOf(fleet, charge, day, now);
  if (!holder || day < holder.first_day || holder.account.billed === charge.usd) return [];
  const { uuid, machine_id, most_due, account } = holder;
  const { vast_id } = charge;
  const audits = fleet.machines.get(String(machine_id))?.audits;
  const billed_usd = holder.billed - (account.billed ?? 0) + charge.usd;
  const found = most_due === null ? null : { billed_usd, most_usd: most_due };
  const audit = found && (audits || isOvercharge(found)) ? found : null;
  const wasKnown = audits?.some((one) => one.vast_id === vast_id && isOvercharge(one)) ?? false;
  const excess_usd = Math.max(0, charge.usd - account.estimate - account.reserve);
  return [
    // First, because after a crash in between only a charge that is missing is decided again.
    ...(audit ? alertOn(fleet, { vast_id, machine_id, wasKnown }, audit, now) : []),
    newEvent('drover.instance.charged', uuid, {
      ...{ actor: 'provisioner', machine_id, vast_id, day: dateOf(day), usd: charge.usd },
      excess_usd,
      ...(audit && { audit }),
    }),
  ];
}

function alertOn(
  fleet: Fleet,
  {
    vast_id,
    machine_id,
    wasKnown,
  }: { vast_id: number; machine_id: number | null; wasKnown: boolean },
  audit: Audit,
  now: Instant,
): NewEvent[] {
  const key = `overcharge:${vast_id}`;
  if (!isOvercharge(audit)) return clear(fleet, key);
  // One that has been read is not raised again at each reading.
  if (wasKnown && fleet.alerts.get(key)?.acked !== false) return [];
  const message =
    `Machine ${machine_id ?? 'unknown'} has overcharged: vast.ai bills ${usd(audit.billed_usd)} for rental ` +
    `${vast_id}, whose prices allow at most ${usd(audit.most_usd)}.`;
  return raise(fleet, { key, severity: 'warning', message, standing: false }, now);
}
