const BUCKETS = 256;
/** About 50,000 in all: years of a large fleet, and far longer than anything late can take. */
const KEPT_IN_A_BUCKET = 200;

/** An archive as plain JSON: each bucket is a JSON text of its own. */
export interface PackedArchive {
  size: number;
  buckets: string[];
}

/** Oldest first. Keys are searched for by their hashes, which lie side by side in memory. */
interface Contents<V> {
  entries: readonly (readonly [string, V])[];
  hashes: readonly number[];
}

/** Holds its entries as text until one is wanted, and the text until one changes. */
class Bucket<V> {
  #contents: Contents<V> | undefined;
  #text: string | undefined;

  constructor(contents: Contents<V> | string) {
    if (typeof contents === 'string') this.#text = contents;
    else this.#contents = contents;
  }

  get contents(): Contents<V> {
    if (this.#contents) return this.#contents;
    const entries = JSON.parse(this.text) as [string, V][];
    return (this.#contents = { entries, hashes: entries.map(([key]) => hashOf(key)) });
  }

  get text(): string {
    return (this.#text ??= JSON.stringify(this.contents.entries));
  }

  indexOf(key: string, hash: number): number {
    const { entries, hashes } = this.contents;
    let at = hashes.indexOf(hash);
    while (at >= 0 && entries[at]?.[0] !== key) at = hashes.indexOf(hash, at + 1);
    return at;
  }

  with(key: string, hash: number, value: V): Bucket<V> {
    const { entries, hashes } = this.contents;
    const at = this.indexOf(key, hash);
    if (at >= 0) return new Bucket({ entries: entries.with(at, [key, value]), hashes });
    return new Bucket({
      entries: entries.slice(1 - KEPT_IN_A_BUCKET).concat([[key, value]]),
      hashes: hashes.slice(1 - KEPT_IN_A_BUCKET).concat(hash),
    });
  }
}

/**
 * An immutable map for what is seldom asked for, which forgets its oldest entries. It is loaded
 * and saved in a moment, because only the buckets that are used are ever unpacked.
 */
export class Archive<V> implements Iterable<readonly [string, V]> {
  private constructor(
    private readonly buckets: readonly Bucket<V>[],
    readonly size: number,
  ) {}

  static empty<V>(): Archive<V> {
    return new Archive(Array<Bucket<V>>(BUCKETS).fill(new Bucket<V>('[]')), 0);
  }

  static unpack<V>({ buckets, size }: PackedArchive): Archive<V> {
    return new Archive(
      buckets.map((text) => new Bucket<V>(text)),
      size,
    );
  }

  pack(): PackedArchive {
    return { size: this.size, buckets: this.buckets.map(({ text }) => text) };
  }

  get(key: string): V | undefined {
    const hash = hashOf(key);
    const bucket = this.bucketFor(hash);
    return bucket.contents.entries[bucket.indexOf(key, hash)]?.[1];
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  set(key: string, value: V): Archive<V> {
    const hash = hashOf(key);
    const before = this.bucketFor(hash);
    const after = before.with(key, hash, value);
    const added = after.contents.entries.length - before.contents.entries.length;
    return new Archive(this.buckets.with(hash % BUCKETS, after), this.size + added);
  }

  /** Unpacks everything. */
  *[Symbol.iterator](): Iterator<readonly [string, V]> {
    for (const bucket of this.buckets) yield* bucket.contents.entries;
  }

  private bucketFor(hash: number): Bucket<V> {
    return this.buckets[hash % BUCKETS] as Bucket<V>;
  }
}

/** Its last eight bits choose the bucket, and so are part of the snapshot's format. */
function hashOf(key: string): number {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (Math.imul(hash, 31) + key.charCodeAt(at)) | 0;
  return hash & (2 ** 30 - 1);
}
