import {
  describePeak,
  describeRun,
  resultTable,
  spendTable,
  verdict,
  type Report,
} from './summary';

/** Figures go to the right, and the columns in `worded` to the left. */
function aligned(table: string[][], worded: number[]): string[] {
  const align = (cell: string, column: number) => {
    const width = Math.max(...table.map((row) => row[column]?.length ?? 0));
    return worded.includes(column) ? cell.padEnd(width) : cell.padStart(width);
  };
  return table.map((row) => row.map(align).join('  ').trimEnd());
}

export function toText(report: Report): string {
  const paragraphs = [
    describeRun(report),
    aligned(resultTable(report), [0, 6]),
    aligned(spendTable(report), [0]),
    [describePeak(report), verdict(report)],
  ];
  return paragraphs.map((lines) => `${lines.join('\n')}\n`).join('\n');
}
