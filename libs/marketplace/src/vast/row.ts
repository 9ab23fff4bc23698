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

export function price(value: unknown): number | null {
  const number = figure(value);
  return number !== null && number >= 0 ? number : null;
}

/** Hosts write much of this text, and some of it is kept for ever, so its length is bounded. */
export function text(value: unknown, maxLength = 256): string | null {
  return typeof value === 'string' ? value.trim().slice(0, maxLength) || null : null;
}
