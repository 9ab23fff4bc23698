import stringWidth from 'string-width';
import { colors, Styled, type Line } from './output';

export type Cell = Line | number | null | undefined;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Cell;
  right?: boolean;
}

const GAP = '  ';

const styled = (cell: Cell): Styled =>
  Styled.of(typeof cell === 'number' ? String(cell) : (cell ?? '-'));

/** Aligned columns under their titles. The last is not padded, so long text belongs there. */
export function table<Row>(rows: readonly Row[], columns: Column<Row>[]): Styled[] {
  const titles = columns.map(({ title }) => Styled.of(title.toUpperCase(), colors.dim));
  const cells = rows.map((row) => columns.map(({ cell }) => styled(cell(row))));
  return aligned([titles, ...cells], (index) => columns[index]?.right === true);
}

/** Names down the left, each with its value. A pair with no value is left out. */
export function pairs(entries: [name: string, value: Cell][]): Styled[] {
  const given = entries.filter(([, value]) => value !== null && value !== undefined);
  return aligned(given.map(([name, value]) => [Styled.of(name, colors.dim), styled(value)]));
}

function aligned(rows: Styled[][], isRight: (column: number) => boolean = () => false): Styled[] {
  const measured = rows.map((row) => row.map((cell) => ({ cell, width: stringWidth(cell.text) })));
  const widths = (measured[0] ?? []).map((_, column) =>
    measured.reduce((widest, row) => Math.max(widest, row[column]?.width ?? 0), 0),
  );
  return measured.map((row) => {
    const padded = row.map(({ cell, width }, column) => {
      const padding = ' '.repeat((widths[column] ?? 0) - width);
      if (isRight(column)) return Styled.join([padding, cell], '');
      return column === row.length - 1 ? cell : Styled.join([cell, padding], '');
    });
    return Styled.join(padded, GAP);
  });
}

/** A table, or what to say in place of an empty one. */
export const tableOr = <Row>(
  empty: string,
  rows: readonly Row[],
  columns: Column<Row>[],
): Line[] => (rows.length === 0 ? [empty] : table(rows, columns));

const LONGEST_CELL = 32;

/** For untrusted text in the middle of a row, where a long one would push the rest off screen. */
export function truncated(text: string | null): string | null {
  const letters = Array.from(text ?? '');
  return letters.length > LONGEST_CELL ? `${letters.slice(0, LONGEST_CELL - 1).join('')}…` : text;
}
