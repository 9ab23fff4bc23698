import { OrderedMap } from 'immutable';

const SHELVES = 256;
/** About 50,000 in all: years of a large fleet, and far longer than anything late can take. */
const KEPT_ON_A_SHELF = 200;

/** An archive as plain JSON: each shelf is a JSON text of its own. */
export interface PackedArchive {
  size: number;
  shelves: string[];
}

/** Holds its entries as text until one is wanted, and the text until one changes. */
class Shelf<V> {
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
 * and saved in a moment, because only the shelves that are used are ever unpacked.
 */
export class Archive<V> implements Iterable<[string, V]> {
  private constructor(
    private readonly shelves: readonly Shelf<V>[],
    readonly size: number,
  ) {}

  static empty<V>(): Archive<V> {
    return new Archive(Array<Shelf<V>>(SHELVES).fill(new Shelf<V>('[]')), 0);
  }

  static unpack<V>({ shelves, size }: PackedArchive): Archive<V> {
    return new Archive(
      shelves.map((text) => new Shelf<V>(text)),
      size,
    );
  }

  pack(): PackedArchive {
    return { size: this.size, shelves: this.shelves.map(({ text }) => text) };
  }

  get(key: string): V | undefined {
    return this.beside(key).get(key);
  }

  has(key: string): boolean {
    return this.beside(key).has(key);
  }

  set(key: string, value: V): Archive<V> {
    const before = this.beside(key);
    const all = before.set(key, value);
    const kept = all.size > KEPT_ON_A_SHELF ? all.delete(all.keySeq().first(key)) : all;
    const shelves = this.shelves.with(shelfOf(key), new Shelf(kept));
    return new Archive(shelves, this.size + kept.size - before.size);
  }

  /** Unpacks everything. */
  *[Symbol.iterator](): Iterator<[string, V]> {
    for (const shelf of this.shelves) yield* shelf.entries;
  }

  private beside(key: string): OrderedMap<string, V> {
    return (this.shelves[shelfOf(key)] as Shelf<V>).entries;
  }
}

/** Part of the snapshot's format. */
function shelfOf(key: string): number {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % SHELVES;
  return hash;
}
