import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { memo, useMemo, useRef, useState, type ReactNode } from 'react';
import type { Tone } from './indicators';
import { SelectAll, type Selection } from './selection';
import { sortedBy, type SortKey } from './sort';
import './table.css';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  sortBy?: (row: Row) => SortKey;
  /** Columns without one share the rest. */
  width?: number | string;
  /** Figures and actions are set to the right, and the heading of actions is only read aloud. */
  kind?: 'figure' | 'actions';
  /** The narrowest table that has room for it. */
  from?: 'tablet' | 'laptop' | 'desktop';
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  keyOf: (row: Row) => string | number;
  initialSort?: { title: string; descending: boolean };
  selection?: Selection<Row> & { nameOf: (row: Row) => string };
  toneOf?: (row: Row) => Tone | undefined;
  empty?: ReactNode;
  /** Its rows may need more than two lines, so each is measured. */
  wraps?: boolean;
}

const ROW_HEIGHT = 50;

/** Sorts by any column, and draws only the rows in view. */
export function Table<Row>(props: TableProps<Row>) {
  const { label, rows, columns, keyOf, selection, toneOf } = props;
  const [sort, setSort] = useState(props.initialSort);
  const sorted = useMemo(() => {
    const sortBy = columns.find(({ title }) => title === sort?.title)?.sortBy;
    return sortBy ? sortedBy(rows, sortBy, sort?.descending) : rows;
  }, [rows, columns, sort]);

  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: sorted.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  const inView = virtualizer.getVirtualItems();
  const above = inView[0]?.start ?? 0;
  const below = virtualizer.getTotalSize() - (inView.at(-1)?.end ?? 0);

  if (rows.length === 0) return props.empty;
  return (
    <div className="table" ref={scroller}>
      <div style={{ paddingTop: above, paddingBottom: below }}>
        <table aria-label={label} aria-rowcount={rows.length + 1}>
          <thead>
            <tr aria-rowindex={1}>
              {selection && (
                <th className="tick">
                  <SelectAll selection={selection} />
                </th>
              )}
              {columns.map((column) => (
                <Heading key={column.title} column={column} sort={sort} onSort={setSort} />
              ))}
            </tr>
          </thead>
          <tbody>
            {inView.map(({ index }) => {
              const row = sorted[index] as Row;
              return (
                <tr
                  key={keyOf(row)}
                  ref={props.wraps ? virtualizer.measureElement : undefined}
                  data-index={index}
                  aria-rowindex={index + 2}
                  data-tone={toneOf?.(row)}
                  style={{ height: ROW_HEIGHT }}
                >
                  {selection && (
                    <td className="tick">
                      {selection.allows(row) && (
                        <input
                          type="checkbox"
                          aria-label={`Select ${selection.nameOf(row)}`}
                          checked={selection.has(row)}
                          onChange={() => selection.toggle(row)}
                        />
                      )}
                    </td>
                  )}
                  <Cells row={row} columns={columns} />
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </div>
  );
}

function CellsOfRow<Row>({
  row,
  columns,
}: {
  row: Row;
  columns: readonly Column<Row>[];
}): ReactNode {
  return columns.map(({ title, cell, kind, from }) => (
    <td key={title} data-kind={kind} data-from={from}>
      {cell(row)}
    </td>
  ));
}

const Cells = memo(CellsOfRow) as typeof CellsOfRow;

type Sort = TableProps<unknown>['initialSort'];

function Heading<Row>(props: { column: Column<Row>; sort: Sort; onSort: (sort: Sort) => void }) {
  const { title, sortBy, width, kind, from } = props.column;
  const descending = props.sort?.title === title ? props.sort.descending : undefined;
  const direction = descending ? 'descending' : 'ascending';
  const Arrow = descending ? ArrowDown : ArrowUp;
  return (
    <th
      scope="col"
      style={{ width }}
      data-kind={kind}
      data-from={from}
      aria-sort={descending === undefined ? undefined : direction}
    >
      {sortBy ? (
        <button
          type="button"
          onClick={() => props.onSort({ title, descending: descending === false })}
        >
          {title}
          {descending !== undefined && <Arrow aria-hidden />}
        </button>
      ) : (
        <span className={kind === 'actions' ? 'visually-hidden' : undefined}>{title}</span>
      )}
    </th>
  );
}

/** A cell of two lines, each cut short where it does not fit. */
export function Lines({ children, below }: { children: ReactNode; below?: ReactNode }) {
  return (
    <>
      <div className="line">{children}</div>
      {below && (
        <div className="line muted small" title={typeof below === 'string' ? below : undefined}>
          {below}
        </div>
      )}
    </>
  );
}

export function figureColumn<Row>(
  title: string,
  figure: (row: Row) => number | null,
  format: (value: number | null) => string,
  from?: Column<Row>['from'],
): Column<Row> {
  return {
    title,
    from,
    kind: 'figure',
    width: 96,
    sortBy: figure,
    cell: (row) => format(figure(row)),
  };
}
