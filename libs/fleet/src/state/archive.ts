import { OrderedMap } from 'immutable';

const BUCKETS = 256;
/** About 50,000 in all: years of a large fleet, and far longer than anything late can take. */
const KEPT_IN_A_BUCKET = 200;

/** An archive as plain JSON: each bucket is a JSON text of its own. */
export interface PackedArchive {
  size: number;
  buckets: string[];
}

/** Holds its entries as text until one is wanted, and the text until one changes. */
class Bucket<V> {
  #entries: OrderedMap<string, V> | undefined;
  #text: string | undefined;

  constructor(contents: OrderedMap<string, V> | string) {
    if (typeof contents === 'string') this.#text = contents;
    else this.#entries = contents;
  }

  get entries(): OrderedMap<string, V> {
    return (this.#entries ??= OrderedMap(JSON.parse(this.#text ?? '[]') as [string, V][]));
  }

  get text(): string {
    return (this.#text ??= JSON.stringify(this.entries.toArray()));
  }
}

/**
 * An immutable map for what is seldom asked for, which forgets its oldest entries. It is loaded
 * and saved in a moment, because only the buckets that are used are ever unpacked.
 */
export class Archive<V> implements Iterable<[string, V]> {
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
    return this.entriesFor(key).get(key);
  }

  has(key: string): boolean {
    return this.entriesFor(key).has(key);
  }

  set(key: string, value: V): Archive<V> {
    const before = this.entriesFor(key);
    const all = before.set(key, value);
    const kept = all.size > KEPT_IN_A_BUCKET ? all.delete(all.keySeq().first(key)) : all;
    const buckets = this.buckets.with(bucketOf(key), new Bucket(kept));
    return new Archive(buckets, this.size + kept.size - before.size);
  }

  /** Unpacks everything. */
  *[Symbol.iterator](): Iterator<[string, V]> {
    for (const bucket of this.buckets) yield* bucket.entries;
  }

  private entriesFor(key: string): OrderedMap<string, V> {
    return (this.buckets[bucketOf(key)] as Bucket<V>).entries;
  }
}

/** Part of the snapshot's format. */
function bucketOf(key: string): number {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % BUCKETS;
  return hash;
}
