/** An object from vast.ai, in which any field may be absent, null or of another type. */
export type Row = Readonly<Record<string, unknown>>;

export const isRow = (value: unknown): value is Row =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function figure(value: unknown): number | null {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : null;
}

export function identifier(value: unknown): number | null {
  const number = figure(value);
  return number !== null && Number.isSafeInteger(number) && number > 0 ? number : null;
}

/** Reads a figure, and takes one outside these bounds for none: it cannot be real. */
const within =
  (least: number, most: number) =>
  (value: unknown): number | null => {
    const number = figure(value);
    return number !== null && number >= least && number <= most ? number : null;
  };

const YEAR_S = 365 * 86_400;

/** Each bound is far beyond any machine on the market, and small enough to be summed and printed. */
export const real = {
  dph: within(0, 1000),
  usdPerGb: within(0, 10),
  usdPerGbMonth: within(0, 100),
  credit: within(-1e9, 1e9),
  charge: within(-1e6, 1e6),
  gpus: (value: unknown) => within(1, 64)(identifier(value)),
  fraction: within(0, 1),
  /** Cores, lanes, degrees, percentages and versions. */
  small: within(0, 10_000),
  /** Speeds, scores, and sizes in GB. */
  large: within(0, 1e6),
  megabytes: within(0, 1e8),
  seconds: within(-100 * YEAR_S, 100 * YEAR_S),
  epochSeconds: within(0, 200 * YEAR_S),
  /** A rental may be billed from its start, which cannot precede vast.ai's own. */
  start: within(Date.UTC(2016, 0) / 1000, 200 * YEAR_S),
};

/** Hosts write much of this text, and some of it is kept for ever, so its length is bounded. */
export function text(value: unknown, maxLength = 256): string | null {
  return typeof value === 'string' ? value.trim().slice(0, maxLength) || null : null;
}
