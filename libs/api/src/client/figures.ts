import { usd } from '@drover/fleet';
import type { Costs } from '../shapes/money';
// What the dashboard and the command line must work out alike.

export const SECONDS_IN = { d: 86_400, h: 3600, m: 60, s: 1 } as const;

/** The largest units that apply: "2h 5m", or "2h" with a precision of one. */
export function span(seconds: number, precision = 2): string {
  const units = Object.entries(SECONDS_IN);
  let rest = Math.max(0, Math.round(seconds));
  const first = units.findIndex(([, size]) => rest >= size);
  if (first < 0) return '0s';
  return units
    .slice(first, first + precision)
    .flatMap(([unit, size]) => {
      const count = Math.floor(rest / size);
      rest -= count * size;
      return count > 0 ? [`${count}${unit}`] : [];
    })
    .join(' ');
}

/** vast.ai writes ", US" where it knows only the country. */
export const place = (geolocation: string | null): string | null =>
  geolocation?.replace(/^[,\s]+/, '') ?? null;

/** The slowest benchmark, in tenths, at which a proof costs no more than that. */
export const minRateFor = (dph: number, usdPerProof: number): number =>
  // An exact quotient may come out a hair too high.
  Math.ceil((10 * dph) / usdPerProof - 1e-9) / 10;

/** What the market's proofs earned, and their margin, as far as that is known. */
export function marketInWords(market: NonNullable<Costs['market']>): string {
  const { fil_per_proof, margin_usd_per_proof: margin, unknown } = market;
  const earned =
    fil_per_proof === null ? null : `A proof earned ${fil_per_proof.toPrecision(3)} FIL`;
  const result =
    margin === null ? '' : `, a ${margin < 0 ? 'loss' : 'margin'} of ${usd(Math.abs(margin), 4)}`;
  return [earned && `${earned}${result}.`, unknown].filter(Boolean).join(' ');
}
