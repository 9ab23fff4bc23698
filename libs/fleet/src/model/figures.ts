export const usd = (amount: number): string => `$${amount.toFixed(2)}`;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
