import { scaleLinear, scaleTime } from 'd3-scale';
import { area, curveStepAfter, line } from 'd3-shape';
import { useState, type KeyboardEvent, type PointerEvent } from 'react';
import { calendarDay, dateAndTime, minuteOfDay, timeOfDay } from '../format/times';
import './charts.css';
import { Legend, type Colour, paint } from './legend';
import { useWidth } from './use-width';

export interface Series<Point> {
  name: string;
  colour: Colour;
  /** Areas are stacked. A limit is a dashed line. */
  shape: 'area' | 'line' | 'limit';
  /** Null leaves a gap. */
  value: (point: Point) => number | null;
}

interface TimeChartProps<Point> {
  label: string;
  /** Oldest first. Each holds until the next. */
  points: readonly Point[];
  series: readonly Series<Point>[];
  format: (value: number | null) => string;
  height?: number;
  marker?: number | null;
  onPick?: (at: number) => void;
}

const MARGIN = { top: 8, right: 4, bottom: 22, left: 44 };

export function TimeChart<Point extends { at: number }>(props: TimeChartProps<Point>) {
  const { label, points, series, format, height = 190, marker, onPick } = props;
  const [frame, width] = useWidth();
  const [cursor, setCursor] = useState<number | null>(null);

  const areas = series.filter(({ shape }) => shape === 'area');
  const floor = (each: Series<Point>, point: Point) =>
    areas
      .slice(0, Math.max(0, areas.indexOf(each)))
      .reduce((total, lower) => total + (lower.value(point) ?? 0), 0);
  const top = (each: Series<Point>, point: Point) => floor(each, point) + (each.value(point) ?? 0);
  const peak = Math.max(0, ...series.flatMap((each) => points.map((point) => top(each, point))));

  const [start, end] = [points[0]?.at ?? 0, points.at(-1)?.at ?? 0];
  const x = scaleTime([start, end], [MARGIN.left, width - MARGIN.right]);
  const y = scaleLinear([0, peak * 1.05 || 1], [height - MARGIN.bottom, MARGIN.top]).nice(4);
  // A count of 0.5 would be written as its neighbour.
  const levels = y
    .ticks(4)
    .filter((level) => Number.isInteger(level) || format(level) !== format(Math.round(level)));

  function pathOf(each: Series<Point>, filled: boolean) {
    const shape = filled
      ? area<Point>()
          .x(({ at }) => x(at))
          .y0((point) => y(floor(each, point)))
          .y1((point) => y(top(each, point)))
      : line<Point>()
          .x(({ at }) => x(at))
          .y((point) => y(top(each, point)));
    return shape.curve(curveStepAfter).defined((point) => each.value(point) !== null)(points) ?? '';
  }

  function follow({ clientX, currentTarget }: PointerEvent) {
    const time = x.invert(clientX - currentTarget.getBoundingClientRect().left).getTime();
    setCursor(
      Math.max(
        0,
        points.findLastIndex(({ at }) => at <= time),
      ),
    );
  }

  const pointed = cursor === null ? undefined : points[cursor];

  function step(event: KeyboardEvent) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const last = points.length - 1;
    if (move) setCursor(Math.max(0, Math.min(last, (cursor ?? last) + move)));
    if (event.key === 'Enter' && pointed) onPick?.(pointed.at);
  }

  // Where an area is empty, the edge of the one below it must show.
  const layers = [...areas.toReversed(), ...series.filter((each) => !areas.includes(each))];
  const shown = pointed ?? points.at(-1);
  return (
    <figure className="chart" ref={frame}>
      <svg
        role="img"
        aria-label={`${label}. The arrow keys move through time.`}
        tabIndex={0}
        height={height}
        data-pickable={onPick && true}
        onPointerMove={follow}
        onPointerDown={follow}
        onPointerLeave={() => setCursor(null)}
        onBlur={() => setCursor(null)}
        onKeyDown={step}
        onClick={() => pointed && onPick?.(pointed.at)}
      >
        {levels.map((level) => (
          <g key={level} transform={`translate(0 ${Math.round(y(level)) + 0.5})`}>
            <line className="chart-grid" x1={MARGIN.left} x2={width - MARGIN.right} />
            <text x={MARGIN.left - 8} dy="0.32em" textAnchor="end">
              {format(level).replace(/\.00$/, '')}
            </text>
          </g>
        ))}
        {x
          .ticks(Math.min(7, width / 110))
          .filter((tick) => x(tick) < width - 24)
          .map((tick) => (
            <text key={tick.getTime()} x={x(tick)} y={height - 4} textAnchor="middle">
              {tickLabel(tick)}
            </text>
          ))}
        {layers.map((each) => (
          <g key={each.name} data-shape={each.shape} style={paint(each.colour)}>
            {each.shape === 'area' && <path className="chart-fill" d={pathOf(each, true)} />}
            <path className="chart-stroke" d={pathOf(each, false)} />
          </g>
        ))}
        {[marker, pointed?.at].map(
          (at, index) =>
            at != null &&
            at >= start && (
              <line
                key={index}
                className="chart-cursor"
                x1={x(at)}
                x2={x(at)}
                y1={MARGIN.top}
                y2={y(0)}
              />
            ),
        )}
      </svg>
      <Legend
        entries={series.map((each) => ({
          ...each,
          reading: format(shown ? each.value(shown) : null),
        }))}
        note={pointed && dateAndTime(pointed.at)}
      />
    </figure>
  );
}

function tickLabel(tick: Date): string {
  const at = tick.getTime();
  if (tick.getSeconds() !== 0) return timeOfDay(at);
  return tick.getHours() + tick.getMinutes() === 0 ? calendarDay(at) : minuteOfDay(at);
}
