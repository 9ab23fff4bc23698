/** Seeded random numbers: a counter run through MurmurHash3's finaliser. */
export class Random {
  constructor(private counter: number) {}

  /** From 0 up to, but not including, 1. */
  next(): number {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    let bits = Math.imul(this.counter ^ (this.counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  between(low: number, high: number): number {
    return low + this.next() * (high - low);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<Items extends readonly [unknown, ...unknown[]]>(items: Items): Items[number] {
    return items[Math.floor(this.next() * items.length)];
  }

  /** The gap between events that come at random, `mean` apart on average. */
  exponential(mean: number): number {
    return -mean * Math.log(1 - this.next());
  }
}
