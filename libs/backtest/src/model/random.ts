/** Uniform in [0, 1). */
export type Random = () => number;

/** A counter through a 32-bit integer hash: the same seed always gives the same replay. */
export function seeded(seed: number): Random {
  let counter = Math.imul(seed, 0x85ebca6b);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

export const exponential = (random: Random, mean: number): number => -mean * Math.log(1 - random());

/** A factor with a median of 1 whose logarithm is normal, with deviation `spread`. */
export const logNormal = (random: Random, spread: number): number =>
  Math.exp(spread * Math.sqrt(exponential(random, 2)) * Math.cos(2 * Math.PI * random()));
