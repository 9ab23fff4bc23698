import { describeRun, HEADINGS, rows, verdict, type Report } from './summary';

export function toText(report: Report): string {
  const table = [HEADINGS, ...rows(report)];
  const widths = HEADINGS.map((_, column) =>
    Math.max(...table.map((row) => row[column]?.length ?? 0)),
  );
  const align = (cell: string, column: number) => {
    if (column === HEADINGS.length - 1) return cell;
    const width = widths[column] ?? 0;
    return column === 0 ? cell.padEnd(width) : cell.padStart(width);
  };
  const lines = table.map((row) => row.map(align).join('  '));
  return [...describeRun(report), '', ...lines, '', verdict(report), ''].join('\n');
}
