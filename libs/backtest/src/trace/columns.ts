import { parse } from 'csv-parse/sync';
import { isNumber } from './counts';
import { isTime } from './times';
import { badCell, type Cell } from './trace';

/** csv-parse's own `delimiter_auto` takes a digit of the times for the delimiter. */
const DELIMITERS = [',', ';', '\t', '|'];
/** The table has to begin within this many rows. */
const ROWS_SAMPLED = 50;
const LONGEST_ROW = 10_000;
const COUNT_NAME = /arriv|count|proof|value|task|job|request/i;
const CLOCK_ALONE = /^\d{1,2}:\d\d/;

interface Row {
  line: number;
  cells: string[];
}

export interface Columns {
  delimiter: string;
  times: Cell[];
  counts: Cell[];
}

function rowsOf(file: Buffer, delimiter: string, to?: number): Row[] {
  const rows: Row[] = [];
  parse(file, {
    delimiter,
    bom: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    comment: '#',
    comment_no_infix: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    max_record_size: LONGEST_ROW,
    to,
    on_record: (record, { lines }) => {
      const cells = record.map((cell) => cell.trim().replace(/^"(.*)"$/, '$1'));
      rows.push({ line: lines, cells });
      return to ? record : null;
    },
  });
  return rows;
}

const isData = ({ cells }: Row): boolean =>
  cells.some(isTime) && cells.some((cell) => isNumber(cell) && !isTime(cell));

/** Finds the times and the counts, below any title and header. */
export function findColumns(file: Buffer, countName?: string): Columns {
  const [best] = DELIMITERS.map((delimiter) => ({
    delimiter,
    data: rowsOf(file, delimiter, ROWS_SAMPLED).filter(isData),
  })).sort((a, b) => b.data.length - a.data.length);
  const model = best?.data.at(-1);
  if (!best || !model) {
    throw new Error(
      `no row among the first ${ROWS_SAMPLED} has a time and a count, like "2026-03-31 14:05,12"`,
    );
  }

  const rows = rowsOf(file, best.delimiter);
  const time = model.cells.findIndex(isTime);
  const numeric = model.cells.flatMap((cell, at) => (isNumber(cell) && !isTime(cell) ? [at] : []));
  // A row with either one in place is data, so that a bad first row is not taken for a title.
  const first = rows.findIndex(
    ({ cells }) =>
      cells.length >= model.cells.length &&
      (isTime(cells[time] ?? '') || numeric.every((at) => isNumber(cells[at] ?? ''))),
  );
  const header = rows[first - 1]?.cells ?? [];
  const data = rows.slice(first).filter(({ cells }) => cells.join() !== header.join());
  const width = header.length > 1 ? header.length : model.cells.length;
  for (const { line, cells } of data) {
    if (cells.slice(width).some(Boolean)) {
      const row = { line, text: cells.join(best.delimiter) };
      throw badCell(row, `has more than ${width} cells; quote any number that holds a comma`);
    }
  }

  const count = countColumn(header, numeric, countName);
  const parts = CLOCK_ALONE.test(model.cells[time + 1] ?? '') ? 2 : 1;
  return {
    delimiter: best.delimiter,
    times: data.map(({ line, cells }) => ({
      line,
      text: cells.slice(time, time + parts).join(' '),
    })),
    counts: data.map(({ line, cells }) => ({ line, text: cells[count] ?? '' })),
  };
}

function countColumn(header: string[], numeric: number[], name?: string): number {
  if (name !== undefined) {
    const named = header.findIndex((cell) => cell.toLowerCase() === name.toLowerCase());
    if (named < 0) throw new Error(`no column is called ${JSON.stringify(name)}`);
    return named;
  }
  const likely =
    numeric.length > 1 ? numeric.filter((at) => COUNT_NAME.test(header[at] ?? '')) : numeric;
  if (likely.length === 1 && likely[0] !== undefined) return likely[0];
  const names = numeric.map((at) => JSON.stringify(header[at] ?? `column ${at + 1}`)).join(' or ');
  throw new Error(`the counts could be ${names}; name their column in a header and give --column`);
}
