import { useState } from 'react';

export interface Selection<Row> {
  /** Only rows that are listed now: an action never reaches one that a filter hides. */
  chosen: Row[];
  all: Row[];
  has: (row: Row) => boolean;
  allows: (row: Row) => boolean;
  toggle: (row: Row) => void;
  /** Decides for the listed rows. One that a filter hides keeps its tick. */
  choose: (rows: Row[]) => void;
}

export function useSelection<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => string | number,
  allows: (row: Row) => boolean,
): Selection<Row> {
  const [keys, setKeys] = useState<ReadonlySet<string | number>>(new Set());
  const all = rows.filter(allows);
  const has = (row: Row) => allows(row) && keys.has(keyOf(row));
  const chosen = all.filter(has);
  function choose(next: Row[]) {
    const listed = new Set(rows.map(keyOf));
    setKeys(
      (ticked) => new Set([...[...ticked].filter((key) => !listed.has(key)), ...next.map(keyOf)]),
    );
  }
  const toggle = (row: Row) =>
    choose(has(row) ? chosen.filter((each) => each !== row) : [...chosen, row]);
  return { chosen, all, has, allows, toggle, choose };
}

export function SelectAll<Row>({
  selection: { chosen, all, choose },
}: {
  selection: Selection<Row>;
}) {
  const some = chosen.length > 0;
  return (
    <input
      type="checkbox"
      aria-label="Select all"
      checked={some && chosen.length === all.length}
      ref={(box) => {
        if (box) box.indeterminate = some && chosen.length < all.length;
      }}
      onChange={() => choose(some ? [] : all)}
    />
  );
}
