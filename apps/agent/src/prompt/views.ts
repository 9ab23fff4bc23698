import {
  actionInWords,
  bidFor,
  budgetOf,
  capacityOf,
  formatSpan,
  instancesWhere,
  isHeld,
  isLive,
  isOutbid,
  isOwn,
  launchesLeft,
  minuteOf,
  objectiveS,
  oneLine,
  rateOf,
  SECOND,
  spentUnder,
  sum,
  takesWork,
  usd,
  type Fleet,
  type Instance,
  type Note,
  type Offer,
} from '@drover/fleet';
import {
  knownDemand,
  launchBlock,
  offerEstimate,
  rentable,
  type Plan,
  type Situation,
} from '@drover/planner';
import { someOf } from './tokens';
import { fenced, sanitised } from './untrusted';

const OFFERS_SHOWN = 20;
const NOTES_PER_OFFER = 3;
const INSTANCES_RECORDED = 100;

/** A host can call its GPU anything. Only what looks like a model's name goes without a fence. */
const gpuName = (name: string): string =>
  /^([A-Z][A-Za-z]{0,6} ){0,2}[A-Z]{0,2}\d{1,4}[A-Za-z]{0,3}( [A-Z][\w]{0,4})?$/.test(name)
    ? name
    : fenced(sanitised(name, 24));

const gpus = ({ num_gpus, gpu_name }: Pick<Instance, 'num_gpus' | 'gpu_name'>): string =>
  gpu_name === null ? 'unknown GPU' : `${num_gpus ?? 1}x ${gpuName(gpu_name)}`;

const bidOf = (bid: number | null | undefined, words = 'bid'): string =>
  bid ? `, ${words} $${bid}` : '';

export function totalsView(situation: Situation): string[] {
  const { fleet, now, observed } = situation;
  const { settings } = fleet;
  const capacity = capacityOf(fleet, fleet.instances.values());
  const budget = budgetOf(fleet, now);
  const dailyCap = settings.max_daily_usd === null ? '' : ` of ${usd(settings.max_daily_usd)}`;
  const monthly =
    settings.max_monthly_usd === null
      ? ''
      : `${usd(spentUnder('max_monthly_usd', fleet, now).usd)} this month of ${usd(settings.max_monthly_usd)}, `;
  const states = fleet.instances
    .valueSeq()
    .filter(isLive)
    .countBy(({ state }) => state);
  const byState = [...states]
    .sort()
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');
  const left = launchesLeft(fleet, now);
  const limit = launchBlock(situation) ?? (left < Infinity && `${left} launches left for now.`);
  return [
    `Time ${minuteOf(now)} UTC. Mode ${settings.mode}. Marketplace ${observed.market.status}.`,
    `Proofs/h: ${Math.round(capacity.capacity_proofs_hr)} running, ` +
      `${Math.round(capacity.projected_proofs_hr)} with those booting, ` +
      `target ${settings.target_proofs_hr}, minimum ${settings.min_proofs_hr}.`,
    `Spend: ${usd(budget.total_dph)}/h of ${usd(settings.max_dph)}, ` +
      `${usd(spentUnder('max_daily_usd', fleet, now).usd)} today${dailyCap}, ${monthly}` +
      `${budget.instances} of ${settings.max_instances} instances.${limit ? ` ${limit}` : ''}`,
    `Workers: ${byState || 'none'}.`,
  ];
}

/** First those that a text names, by uuid, machine or label, and then the latest to change. */
export function instancesView(situation: Situation, texts: readonly string[] = []): string[] {
  const names = new Set(texts.flatMap((text) => text.toLowerCase().match(/\w[\w-]*/g) ?? []));
  const isNamed = ({ uuid, machine_id, label }: Instance) =>
    [uuid, uuid.slice(0, 8), String(machine_id), label.toLowerCase()].some((one) => names.has(one));
  return instancesWhere(situation.fleet, isLive)
    .map((instance) => ({ instance, named: Number(isNamed(instance)) }))
    .sort((a, b) => b.named - a.named || b.instance.entered_at - a.instance.entered_at)
    .map(({ instance }) => instanceLine(instance, situation));
}

/** With the instances whose line holds `match`. */
export function fleetView(situation: Situation, most: number, match = ''): string[] {
  const wanted = match.toLowerCase();
  const lines = instancesView(situation).filter((line) => line.toLowerCase().includes(wanted));
  return [...totalsView(situation), ...someOf(lines, most, Infinity)];
}

function instanceLine(instance: Instance, { fleet, observed, now }: Situation): string {
  const { uuid, state, entered_at, machine_id, dph, origin, label, jobs, bid } = instance;
  const health =
    takesWork(instance) || state === 'draining' ? observed.worker_health[uuid] : undefined;
  return [
    `${uuid} ${state} ${formatSpan(now - entered_at)}`,
    machine_id !== null && `machine ${machine_id}`,
    gpus(instance),
    `${Math.round(rateOf(fleet, instance))} proofs/h`,
    `${usd(dph)}/h`,
    bid && `bid $${bid}`,
    isOutbid(instance) && `outbid ${formatSpan(now - (instance.outbid_at ?? now))}, so no capacity`,
    instance.restarting && 'restarting',
    jobs && jobs.done + jobs.failed > 0 && `${jobs.done} proved, ${jobs.failed} failed`,
    isOwn(instance) && "the operator's own",
    instance.suspension && 'suspended',
    health?.idle_since && `idle ${formatSpan(now - health.idle_since)}`,
    state === 'running' && health?.prover_up === false && 'prover down',
    isHeld(instance, now) && 'held by an operator',
    // Operators know the workers that they started themselves by their labels.
    (origin === 'joined' || origin === 'imported') && `label ${fenced(sanitised(label, 80))}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export function demandView(situation: Situation): string {
  const demand = knownDemand(situation);
  if (!demand) return 'Demand: stale, so it is unknown.';
  const { pending, running, arrivals_per_hr, completions_per_hr, oldest_wait_s } = demand;
  const upcoming = sum(demand.upcoming.map(({ count }) => count));
  const ownOnly = (situation.demand?.pending ?? pending) - pending;
  const needMachine = demand.dispatch?.need_machine ?? 0;
  const figures = [
    `${pending} pending`,
    `${running} running`,
    arrivals_per_hr !== null && `${Math.round(arrivals_per_hr)} arrive/h`,
    completions_per_hr !== null && `${Math.round(completions_per_hr)} complete/h`,
    oldest_wait_s !== null && `the oldest has waited ${formatSpan(oldest_wait_s * SECOND)}`,
    upcoming > 0 && `${upcoming} upcoming`,
    ownOnly > 0 && `${ownOnly} more that only own machines may take`,
    needMachine > 0 && `${needMachine} that no running worker can prove`,
    demand.capped && 'capped, so real demand may be higher',
  ].filter(Boolean);
  const objective = formatSpan(objectiveS(situation.fleet, demand) * SECOND);
  return `Demand: ${figures.join(', ')}. Proofs should start within ${objective}.`;
}

export const planView = ({ explanation, launches, take_backs, raises, stops }: Plan): string[] => [
  oneLine(explanation, 600),
  ...take_backs.map(({ uuid }) => `- take back ${uuid}`),
  ...raises.map(({ uuid, bid }) => `- raise the bid of ${uuid} to $${bid}`),
  ...launches.map(
    ({ offer_id, machine_id, expected_rate, dph, bid }) =>
      `- launch offer ${offer_id} (machine ${machine_id}, ${Math.round(expected_rate)} proofs/h, ${usd(dph)}/h${bidOf(bid)})`,
  ),
  ...stops.map(({ uuid }) => `- stop ${uuid}`),
];

/** Newest first. */
export const notesOf = (fleet: Fleet): Note[] =>
  [...fleet.notes.values()].sort((a, b) => b.id - a.id);

export const noteLine = ({ machine_id, author, created_at, note }: Note): string =>
  `machine ${machine_id} (${oneLine(author, 30)}, ${minuteOf(created_at)}): ${oneLine(note, 300)}`;

export const actionsView = (fleet: Fleet): string[] =>
  fleet.actions.map((action) => {
    const status = action.refusal ? `refused (${action.refusal.code})` : action.status;
    return `${minuteOf(action.created_at)} ${actionInWords(action)}: ${status}`;
  });

export function offersView(situation: Situation, offers: readonly Offer[]): string {
  const { fleet, now } = situation;
  const notes = notesOf(fleet);
  const lines = rentable(situation, offers)
    .map((offer) => ({ offer, estimate: offerEstimate(fleet, offer, now) }))
    .sort((a, b) => a.estimate.score - b.estimate.score)
    .slice(0, OFFERS_SHOWN)
    .flatMap(({ offer, estimate }) => [
      `offer ${offer.id}: machine ${offer.machine_id}, ${gpus(offer)}, ${usd(offer.dph_total)}/h, ` +
        `${Math.round(estimate.rate)} proofs/h, ${usd(estimate.usd_per_proof, 4)} a proof${bidOf(bidFor(fleet, offer), 'or bid')}`,
      ...notes
        .filter(({ machine_id }) => machine_id === offer.machine_id)
        .slice(0, NOTES_PER_OFFER)
        .map((note) => `  note on ${noteLine(note)}`),
    ]);
  return (
    lines.join('\n') || `Of ${offers.length} offers, none is both allowed and within the budget.`
  );
}

/** What the planner decided on, for the record of a run with no model. */
export const observation = (situation: Situation, plan: Plan): string =>
  [...fleetView(situation, INSTANCES_RECORDED), demandView(situation), ...planView(plan)].join(
    '\n',
  );
