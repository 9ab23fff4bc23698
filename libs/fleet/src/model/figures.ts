export const usd = (amount: number, digits = 2): string => `$${amount.toFixed(digits)}`;

export const plural = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
