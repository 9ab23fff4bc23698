import { DAY, MINUTE, rfc3339, type Instant } from '@drover/fleet';

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [1000, 130, 52, 8, 20];
const MOST_POINTS = 700;
const MOST_DATES = 8;

export interface Chart {
  title: string;
  start: Instant;
  /** One value a minute, drawn in this order. `kind` is the CSS class. */
  series: { kind: string; label: string; values: ArrayLike<number> }[];
  /** How the minutes of one point are combined. */
  combine: 'mean' | 'peak';
  /** Each series rests on the one before it. */
  stacked?: boolean;
  /** A dashed line. */
  mark?: { label: string; value: number };
}

function condense(values: ArrayLike<number>, combine: Chart['combine']): number[] {
  const size = Math.ceil(values.length / MOST_POINTS);
  const all = Array.from(values);
  return Array.from({ length: Math.ceil(all.length / size) }, (_, point) => {
    const part = all.slice(point * size, (point + 1) * size);
    return combine === 'peak' ? Math.max(...part) : part.reduce((a, b) => a + b) / part.length;
  });
}

function roundUp(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

export function chart({ title, start, series, combine, stacked, mark }: Chart): string {
  let below: number[] = [];
  const lines = series.map(({ kind, values }) => {
    const base = below;
    const points = condense(values, combine).map((value, at) => value + (base[at] ?? 0));
    if (stacked) below = points;
    return { kind, base, points };
  });
  const top = roundUp(Math.max((mark?.value ?? 0) * 1.1, ...lines.flatMap(({ points }) => points)));
  const x = (share: number) => (LEFT + share * (WIDTH - LEFT)).toFixed(1);
  const y = (value: number) =>
    (HEIGHT - BOTTOM - (value / top) * (HEIGHT - BOTTOM - TOP)).toFixed(1);
  const level = (value: number, kind: string) =>
    `<path class="${kind}" d="M${x(0)} ${y(value)}H${x(1)}"/>`;

  const grid = [0, top / 2, top].map(
    (value) =>
      `${level(value, 'grid')}<text x="${LEFT - 6}" y="${y(value)}" dy="4" text-anchor="end">${value.toLocaleString('en-US')}</text>`,
  );
  const areas = lines.map(({ kind, base, points }) => {
    const steps = points.map((value, at) => `V${y(value)}H${x((at + 1) / points.length)}`);
    const back = base.map((value, at) => `V${y(value)}H${x(at / points.length)}`).reverse();
    return `<path class="${kind}" d="M${x(0)} ${y(0)}${[...steps, ...back].join('')}V${y(0)}"/>`;
  });
  const days = ((series[0]?.values.length ?? 0) * MINUTE) / DAY;
  const every = Math.ceil(days / MOST_DATES);
  const dates = Array.from({ length: Math.max(1, Math.round(days / every)) }, (_, tick) => {
    const date = rfc3339(start + tick * every * DAY).slice(0, 10);
    const at = x((tick * every) / days);
    return `<path class="grid" d="M${at} ${TOP}V${HEIGHT - 4}"/><text x="${at}" dx="4" y="${HEIGHT - 5}">${date}</text>`;
  });
  const keys = [...series, ...(mark ? [{ kind: 'mark', label: mark.label }] : [])].map(
    ({ kind, label }) => `<span class="key ${kind}">${label}</span>`,
  );

  return `<figure><figcaption><b>${title}</b>${keys.join('')}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">
${[...grid, ...dates, ...areas, mark ? level(mark.value, 'mark') : ''].join('\n')}
</svg></figure>`;
}
