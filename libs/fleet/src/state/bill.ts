import type { WorkKind } from '../model/jobs';
import { dphWithBid } from '../model/offer';
import { HOUR, SECOND, type Instant } from '../model/time';
import { isLive, type Instance } from './instance';
import { readAt, riseBetween, totalOf, type Ledger, type Stretch } from './ledger';

/** Dollars, split in two ways that each add up to `total`. */
export interface Bill {
  total: number;
  by_state: { booting: number; working: number; idle: number; failed: number };
  by_item: { gpu: number; disk: number; traffic: number };
}

type Price = (stretch: Stretch) => number;

const DISK: Price = ({ state, disk_dph }) =>
  state === 'offline' || state === 'unobserved' || state === 'gone' ? 0 : disk_dph;
const RENT: Price = (stretch) => (stretch.state === 'running' ? stretch.dph : DISK(stretch));
const WHOLE: Price = ({ state, dph }) => (state === 'gone' ? 0 : dph);
const UNOBSERVED: Price = ({ state, dph }) => (state === 'unobserved' ? dph : 0);

/** Each stretch's price, times the milliseconds that `count` finds in its part of the period. */
function sumOver(
  { stretches }: Ledger,
  price: Price,
  from: Instant,
  to: Instant,
  count: (start: Instant, end: Instant, stretch: Stretch) => number = (start, end) => end - start,
): number {
  return stretches.reduce((usd, stretch, index) => {
    const start = Math.max(from, stretch.from);
    const end = Math.min(to, stretches[index + 1]?.from ?? to);
    const dph = price(stretch);
    return start < end && dph > 0 ? usd + (dph * count(start, end, stretch)) / HOUR : usd;
  }, 0);
}

export const spentBetween = ({ ledger }: Instance, from: Instant, to: Instant): number =>
  sumOver(ledger, RENT, from, to) +
  riseBetween(ledger.meters.download_usd, from, to) +
  riseBetween(ledger.meters.inputs_usd, from, to);

/** The most that it may have cost besides: an end that nobody saw, and a download cut short. */
export const unknownBetween = ({ ledger }: Instance, from: Instant, to: Instant): number =>
  sumOver(ledger, UNOBSERVED, from, to) + riseBetween(ledger.meters.unfinished_usd, from, to);

/** Whole proofs, so that those of adjoining periods add up. */
export const proofsBetween = ({ ledger: { meters } }: Instance, from: Instant, to: Instant) =>
  Math.max(0, Math.round(readAt(meters.proofs, to)) - Math.round(readAt(meters.proofs, from)));

/** The settled proofs of one kind, and the seconds that they took. */
export const workBetween = (
  { ledger: { meters } }: Instance,
  kind: WorkKind,
  from: Instant,
  to: Instant,
) => ({
  proofs: riseBetween(meters[`${kind}_proofs`] ?? [], from, to),
  work_s: riseBetween(meters[`${kind}_work_s`] ?? [], from, to),
});

/**
 * The most that its prices allow: as if it had run all along, since it may have when nobody looked.
 * Null if Drover did not launch it, and so does not know what was agreed.
 */
export const mostDue = ({ ledger, launch }: Instance, to: Instant): number | null =>
  launch && sumOver(ledger, WHOLE, 0, to) + launch.traffic_usd + totalOf(ledger.meters.inputs_usd);

/** Its whole hourly price at a time. Before it had a rental, that of its offer. */
export const priceAt = ({ ledger, launch, bid, dph }: Instance, at: Instant): number =>
  ledger.stretches.findLast(({ from }) => from <= at)?.dph ??
  (launch ? dphWithBid(launch.offer, bid) : dph);

/** What a budget must hold back: the download, and the GPU of one that may have started unseen. */
export function unbookedBetween(instance: Instance, from: Instant, to: Instant): number {
  const { ledger, launch, registered_at, params_done_at } = instance;
  const downloads = params_done_at === null && (isLive(instance) || registered_at !== null);
  const open = ledger.stretches.at(-1);
  const gpu = sumOver(ledger, (one) => (one === open ? one.dph - RENT(one) : 0), from, to);
  return gpu + (downloads ? (launch?.traffic_usd ?? 0) : 0);
}

/** Its bill until `to`: the whole, or what fell after `from`. */
export function billOf(instance: Instance, to: Instant, from: Instant = 0): Bill {
  const { ledger, running_at, kill } = instance;
  const { download_usd, inputs_usd, idle_s } = ledger.meters;
  const inPeriod = (at: Instant) => Math.max(from, Math.min(at, to));
  const killedAt = inPeriod(kill?.at ?? to);
  const runningAt = inPeriod(running_at ?? killedAt);

  const download = riseBetween(download_usd, from, to);
  const inputs = riseBetween(inputs_usd, from, to);
  const boot = sumOver(ledger, RENT, from, runningAt) + download;
  const service = sumOver(ledger, RENT, runningAt, killedAt);
  const idle = sumOver(ledger, RENT, runningAt, killedAt, (start, end, { state }) =>
    state === 'stopped'
      ? end - start
      : Math.min(end - start, riseBetween(idle_s, start, end) * SECOND),
  );
  const afterKill = sumOver(ledger, RENT, killedAt, to);
  const neverWorked = kill !== null && running_at === null;
  const disk = sumOver(ledger, DISK, from, to);
  return {
    total: spentBetween(instance, from, to),
    by_state: {
      booting: neverWorked ? 0 : boot,
      working: service - idle + inputs,
      idle: idle + (neverWorked || kill?.fault ? 0 : afterKill),
      failed: (neverWorked ? boot : 0) + (neverWorked || kill?.fault ? afterKill : 0),
    },
    by_item: { gpu: sumOver(ledger, RENT, from, to) - disk, disk, traffic: download + inputs },
  };
}
