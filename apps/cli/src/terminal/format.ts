const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export const SECONDS_IN: Readonly<Record<string, number>> = Object.fromEntries(UNITS);

/** "45s", "12m", "3h 20m". */
export function span(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const index = UNITS.findIndex(([, size]) => whole >= size);
  const [unit, size] = UNITS[index] ?? ['s', 1];
  const [smaller, part] = UNITS[index + 1] ?? ['', Infinity];
  const rest = size > 60 ? Math.floor((whole % size) / part) : 0;
  return `${Math.floor(whole / size)}${unit}${rest > 0 ? ` ${rest}${smaller}` : ''}`;
}

export const between = (from: string, to: string): string =>
  span((Date.parse(to) - Date.parse(from)) / 1000);

/** RFC 3339, to the second. */
export const moment = (time: string | number): string =>
  new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

type Maybe = number | null | undefined;

export const dollars = (amount: number, digits = 2): string => `$${amount.toFixed(digits)}`;

export const perProof = (amount: Maybe): string | null => (amount ? dollars(amount, 4) : null);

export const rate = (figure: Maybe): string | null => figure?.toFixed(1) ?? null;

export const gpus = (hardware: { gpu_name: string | null; num_gpus?: Maybe }): string | null =>
  hardware.gpu_name && `${hardware.num_gpus ? `${hardware.num_gpus}x ` : ''}${hardware.gpu_name}`;

/** vast.ai writes ", US" where it knows only the country. */
export const place = (geolocation: string | null): string | null =>
  geolocation?.replace(/^[,\s]+/, '') ?? null;

/** Enough of a uuid to name the instance in a command. */
export const short = (uuid: string): string => uuid.slice(0, 8);

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

/** "booting $0.41, working $1.20", without what cost nothing. */
export const shares = (parts: Record<string, number>): string =>
  Object.entries(parts)
    .filter(([, usd]) => usd >= 0.005)
    .map(([name, usd]) => `${name} ${dollars(usd)}`)
    .join(', ');
