export const usd = (amount: number, digits = 2): string => `$${amount.toFixed(digits)}`;

/** To a tenth of a cent and upwards, so that a bid of the floor as it is shown is never under it. */
export const roundedBid = (dollars: number): number => Math.ceil(1000 * dollars - 1e-9) / 1000;

export const plural = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
