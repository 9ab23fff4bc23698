export type SortKey = string | number | null | undefined;

const collator = new Intl.Collator('en', { numeric: true });

/** What is unknown comes last, in both directions. */
export function sortedBy<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => SortKey,
  descending = false,
): Row[] {
  const direction = descending ? -1 : 1;
  return rows
    .map((row) => ({ row, key: keyOf(row) }))
    .sort(({ key: a }, { key: b }) => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      const numeric = typeof a === 'number' && typeof b === 'number';
      return direction * (numeric ? a - b : collator.compare(String(a), String(b)));
    })
    .map(({ row }) => row);
}
