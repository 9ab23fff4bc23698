import type { InstanceEvent } from '../events';
import { WorkKind, type Results } from '../model/jobs';
import { MINUTE, SECOND, timeOf, type Instant } from '../model/time';
import { proofsOf, type Instance } from './instance';
import {
  reached,
  totalOf,
  type KindMeterName,
  type Ledger,
  type MeterName,
  type Stretch,
} from './ledger';

/** Results do not say when their period began. This is its usual length. */
const RESULTS_PERIOD = 15 * MINUTE;
const GB_PER_MEGABIT = 1 / 8000;

type Totals = Partial<Record<MeterName | KindMeterName, number>>;

/** The ledger after an event, which has already made `instance` of `before`. */
export function evolveLedger(before: Instance, instance: Instance, event: InstanceEvent): Ledger {
  const { ledger, launch, registered_at, usage } = instance;
  const at = timeOf(event);
  switch (event.type) {
    case 'drover.instance.rented':
    case 'drover.instance.adopted':
    case 'drover.instance.imported':
      return instance.billed_from === null ? ledger : priced(instance, instance.billed_from);
    case 'drover.instance.rental_changed':
    case 'drover.instance.outbid':
    case 'drover.instance.resumed':
    case 'drover.instance.registered': {
      const { billed } = event.data;
      if (billed) return priced(instance, Date.parse(billed.since), billed.as);
      return instance.rental === before.rental ? ledger : priced(instance, at);
    }
    case 'drover.instance.params_done':
      return metered(ledger, { download_usd: launch?.traffic_usd ?? 0 }, registered_at ?? at, at);
    case 'drover.instance.usage':
    case 'drover.instance.killed': {
      const totals = { idle_s: usage.idle_s, proofs: proofsOf(instance) };
      return metered(ledger, totals, before.usage_at ?? instance.running_at ?? at, at);
    }
    case 'drover.instance.destroyed':
      return closed(instance, at);
    case 'drover.instance.charged': {
      const { vast_id, usd, excess_usd } = event.data;
      const day = Date.parse(event.data.day);
      const others = (ledger.charges ?? []).filter(
        (old) => old.vast_id !== vast_id || old.day !== day,
      );
      return { ...ledger, charges: [...others, { vast_id, day, usd, excess_usd }] };
    }
    default:
      return ledger;
  }
}

/** The ledger with a period's results, which `instance` has already counted. */
export function bookResults(instance: Instance, results: Results, at: Instant): Ledger {
  const { ledger, rental, running_at, kill } = instance;
  const inputs = results.traffic_gb * (rental?.inet_down_cost ?? 0);
  const totals: Totals = { proofs: proofsOf(instance) };
  const add = (name: keyof Totals, more: number) =>
    (totals[name] = totalOf(ledger.meters[name] ?? []) + more);
  add('inputs_usd', inputs);
  for (const kind of WorkKind.options) {
    const work = results.by_kind?.[kind];
    if (!work?.done) continue;
    add(`${kind}_proofs`, work.done);
    add(`${kind}_work_s`, work.work_s);
  }
  const to = kill?.at ?? at;
  const from = Math.max(running_at ?? to, to - Math.max(RESULTS_PERIOD, results.work_s * SECOND));
  return metered(ledger, totals, from, to);
}

/** Begins a stretch at the rental's present price. With no word of its state, it runs. */
function priced({ ledger, rental, dph }: Instance, from: Instant, as?: Stretch['state']): Ledger {
  const last = ledger.stretches.at(-1);
  const state = as ?? last?.state ?? 'running';
  const price = state === 'running' && rental?.dph_total ? rental.dph_total : dph;
  const disk_dph = Math.min(price, rental?.disk_dph ?? 0);
  if (last?.state === state && last.dph === price && last.disk_dph === disk_dph) return ledger;
  const earlier = ledger.stretches.filter((stretch) => stretch.from < from);
  return { ...ledger, stretches: [...earlier, { from, state, dph: price, disk_dph }] };
}

function closed(instance: Instance, at: Instant): Ledger {
  const { launch, registered_at, params_done_at, last_seen } = instance;
  let { ledger } = instance;
  if (ledger.stretches.length === 0) return ledger;
  if (last_seen !== null) ledger = priced(instance, last_seen, 'unobserved');
  ledger = priced({ ...instance, ledger }, at, 'gone');
  if (!launch || registered_at === null || params_done_at !== null) return ledger;

  const { inet_down, inet_down_cost } = launch.offer;
  const gb = ((inet_down ?? 0) * GB_PER_MEGABIT * (at - registered_at)) / SECOND;
  const most = inet_down ? gb * (inet_down_cost ?? 0) : Infinity;
  return metered(ledger, { unfinished_usd: Math.min(launch.traffic_usd, most) }, registered_at, at);
}

function metered(ledger: Ledger, totals: Totals, from: Instant, to: Instant): Ledger {
  const meters = { ...ledger.meters };
  for (const [name, total] of Object.entries(totals) as [keyof Totals, number][]) {
    meters[name] = reached(meters[name] ?? [], total, from, to);
  }
  return { ...ledger, meters };
}
