// What a proof cost by its kind, and what the market's earned.
import type { Costs } from '@drover/api';
import type { Earnings } from '@drover/bus';
import {
  proofsBetween,
  spentBetween,
  sum,
  workBetween,
  WorkKind,
  type Instance,
  type Instant,
} from '@drover/fleet';

type Row = Costs['by_kind'][number];

const KINDS = [...WorkKind.options, 'unknown'] as const;

/** One rental's proofs and dollars, in the order of `KINDS`. Nothing if it proved nothing. */
function sharesOf(instance: Instance, from: Instant, to: Instant) {
  const known = WorkKind.options.map((kind) => workBetween(instance, kind, from, to));
  const [proofs, work_s] = [
    sum(known.map((one) => one.proofs)),
    sum(known.map((one) => one.work_s)),
  ];
  const rest = Math.max(0, proofsBetween(instance, from, to) - Math.ceil(proofs));
  const all = [...known, { proofs: rest, work_s: work_s > 0 ? (rest * work_s) / proofs : 0 }];
  const weights = all.map((one) => (work_s > 0 ? one.work_s : one.proofs));
  const usd = spentBetween(instance, from, to);
  return sum(weights) > 0
    ? all.map((one, at) => ({ proofs: one.proofs, usd: (usd * (weights[at] ?? 0)) / sum(weights) }))
    : [];
}

/** What rentals with no proofs cost, such as failed boots, is shared out in proportion. */
export function byKind(
  instances: readonly Instance[],
  total: number,
  from: Instant,
  to: Instant,
): Row[] {
  const shares = instances.map((instance) => sharesOf(instance, from, to));
  const ofProofs = sum(shares.flat().map(({ usd }) => usd));
  return KINDS.flatMap((kind, at) => {
    const ofKind = shares.flatMap((one) => one[at] ?? []);
    const proofs = sum(ofKind.map((one) => one.proofs));
    const usd = ofProofs > 0 ? (total * sum(ofKind.map((one) => one.usd))) / ofProofs : 0;
    return proofs > 0 ? { kind, usd, proofs: Math.round(proofs), usd_per_proof: usd / proofs } : [];
  });
}

export function marketOf(
  { usd_per_proof }: Row,
  earned: Earnings,
  fil_usd: number | null,
): Costs['market'] {
  const blank = { earned_fil: null, fil_per_proof: null, margin_usd_per_proof: null };
  if ('unknown' in earned) return { ...blank, unknown: earned.unknown };
  const { fil: earned_fil, proofs } = earned;
  if (proofs === 0)
    return {
      ...blank,
      earned_fil,
      unknown: "Curio's history shows no market proof in this period.",
    };
  const fil_per_proof = earned_fil / proofs;
  if (fil_usd === null) {
    const unknown =
      'Curio records earnings in FIL, and no price for it. Set fil_usd for the margin.';
    return { ...blank, earned_fil, fil_per_proof, unknown };
  }
  const margin_usd_per_proof = fil_per_proof * fil_usd - (usd_per_proof ?? 0);
  return { earned_fil, fil_per_proof, margin_usd_per_proof, unknown: null };
}
