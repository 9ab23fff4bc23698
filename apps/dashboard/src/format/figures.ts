/** What stands for a figure that nobody knows. Unknown is not zero. */
export const UNKNOWN = '–';

type Figure = number | null | undefined;

const known =
  (format: (value: number) => string) =>
  (value: Figure): string =>
    value == null || !Number.isFinite(value) ? UNKNOWN : format(value);

const decimals = (minimumFractionDigits: number, maximumFractionDigits: number) =>
  new Intl.NumberFormat('en-US', { minimumFractionDigits, maximumFractionDigits });

const [WHOLE, TENTHS, CENTS] = [decimals(0, 0), decimals(0, 1), decimals(2, 2)];
const [FRACTIONS_OF_CENTS, AS_BID] = [decimals(4, 4), decimals(2, 4)];

export const whole = known((value) => WHOLE.format(value));

export const rate = known((value) => (value < 100 ? TENTHS : WHOLE).format(value));

export const usd = known((value) => `$${CENTS.format(value)}`);

/** A proof costs about a cent. */
export const perProof = known((value) => `$${FRACTIONS_OF_CENTS.format(value)}`);

export const dph = known((value) => `${usd(value)}/h`);

/** A hundredth of a cent can decide a bid. */
export const bidUsd = known((value) => `$${AS_BID.format(value)}`);

export const percent = known((value) => `${WHOLE.format(value)}%`);

export const celsius = known((value) => `${WHOLE.format(value)}°C`);

export const gigabytes = known((value) => `${rate(value)} GB`);

/** By the thousand, as vast.ai's own gigabytes and the offer filter are. */
export const megabytes = known((value) => gigabytes(value / 1000));

export const bytes = known((value) => `${rate(value / 2 ** 30)} GiB`);

export const plural = (count: number, noun: string): string =>
  `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
