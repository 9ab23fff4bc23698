import { badCell, type Cell } from './trace';

export type DecimalMark = 'point' | 'comma';

const SPELLINGS = {
  point: /^(\d+|[1-9]\d{0,2}(,\d{3})+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?$/i,
  comma: /^(\d+|[1-9]\d{0,2}(\.\d{3})+|(?=,\d))(,\d*)?(e[+-]?\d+)?$/i,
};
const LARGEST = 1e15;

const compact = (text: string) => text.replace(/^\+|(?<=\d)[\s'’](?=\d{3})/g, '');

function valueOf(text: string, mark: DecimalMark): number | null {
  const plain = compact(text);
  if (!SPELLINGS[mark].test(plain)) return null;
  return Number(
    mark === 'point' ? plain.replaceAll(',', '') : plain.replaceAll('.', '').replace(',', '.'),
  );
}

export function isNumber(text: string): boolean {
  const unsigned = text.replace(/^-/, '');
  return (valueOf(unsigned, 'point') ?? valueOf(unsigned, 'comma')) !== null;
}

/** One cell such as 0,5 or 12.25 settles how the whole column is written. */
function markShownBy(cells: readonly Cell[]): DecimalMark | undefined {
  for (const { text } of cells) {
    const [point, comma] = [valueOf(text, 'point'), valueOf(text, 'comma')];
    if ((point === null) !== (comma === null)) return point === null ? 'comma' : 'point';
  }
  return undefined;
}

export function readCounts(
  cells: readonly Cell[],
  delimiter: string,
  given?: DecimalMark,
): number[] {
  const mark = given ?? markShownBy(cells);
  return cells.map((cell) => {
    const value = valueOf(cell.text, mark ?? 'point');
    if (value === null || value > LARGEST) {
      throw badCell(cell, 'is not a count; it must be a number from 0, written like the others');
    }
    // Where commas part the cells, a point is a decimal point.
    const doubtful = !mark && (delimiter !== ',' || cell.text.includes(','));
    if (doubtful && value !== valueOf(cell.text, 'comma')) {
      throw badCell(cell, 'could hold decimals or thousands; give --decimal point or comma');
    }
    return value;
  });
}
