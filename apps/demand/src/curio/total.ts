export const total = <Key extends string>(rows: Record<Key, number>[], key: Key): number =>
  rows.reduce((sum, row) => sum + row[key], 0);
