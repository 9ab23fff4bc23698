import { parseArgs } from 'node:util';

/** The benchmark's `--name VALUE` options. One whose default is a number must be a positive one. */
export function optionsOf<Defaults extends object>(defaults: Defaults): Defaults {
  const options = Object.fromEntries(
    Object.keys(defaults).map((name) => [name, { type: 'string' as const }]),
  );
  const given = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
    if (typeof defaults[name] !== 'number') return [name, text];
    if (Number(text) > 0) return [name, Number(text)];
    throw new Error(`--${name} takes a number above zero, not "${text}".`);
  });
  return { ...defaults, ...Object.fromEntries(given) };
}

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const rounded = (value) =>
  value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 100 ? 1 : 0 });

export const heading = (text) => console.log(`\n${text}`);

interface Beside {
  atLeast?: number;
  atMost?: number;
  under?: number;
  /** The same work without Drover, or what else puts the figure in proportion. */
  note?: string;
}

export function report(what, value, unit, { atLeast, atMost, under, note = '' }: Beside = {}) {
  const verdict = (sign, target, isMet) =>
    target && `${sign} ${rounded(target)}: ${isMet ? 'met' : 'MISSED'}`;
  const target =
    verdict('≥', atLeast, value >= atLeast) ??
    verdict('≤', atMost, value <= atMost) ??
    verdict('<', under, value < under);
  const figure = `${rounded(value).padStart(8)} ${unit.padEnd(4)}`;
  console.log(`  ${what.padEnd(40)}${figure} ${(target ?? '').padEnd(17)} ${note}`.trimEnd());
}

export async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median of each quarter of a series, which shows whether it has levelled off. */
export function byQuarter(values) {
  const length = values.length / 4;
  return [0, 1, 2, 3].map((n) => percentile(values.slice(n * length, (n + 1) * length), 0.5));
}
