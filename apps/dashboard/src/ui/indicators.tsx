import type { ReactNode } from 'react';
import './indicators.css';

export type Tone = 'neutral' | 'good' | 'info' | 'warn' | 'bad';

export function Badge(props: { tone?: Tone; loud?: boolean; title?: string; children: ReactNode }) {
  const { tone = 'neutral', loud, title, children } = props;
  return (
    <span className="badge" data-tone={tone} data-loud={loud} title={title}>
      {children}
    </span>
  );
}

export function Dot({ tone }: { tone: Tone }) {
  return <span className="dot" data-tone={tone} aria-hidden />;
}

interface MeterProps {
  label: string;
  value: number;
  max: number;
  /** Where the value is heading, drawn fainter. */
  expected?: number;
  tone?: Tone;
}

export function Meter({ label, value, max, expected = 0, tone = 'good' }: MeterProps) {
  const share = (part: number) =>
    `${part > 0 ? Math.min(100, (100 * part) / Math.max(max, 0)) : 0}%`;
  return (
    <span
      className="meter"
      role="meter"
      aria-label={label}
      aria-valuenow={value}
      aria-valuemax={Math.max(max, value)}
      data-tone={tone}
    >
      <span className="meter-expected" style={{ width: share(expected) }} />
      <span style={{ width: share(value) }} />
    </span>
  );
}

interface StatProps {
  label: string;
  value: ReactNode;
  unit?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

/** A headline figure, in `<div className="stats">`. */
export function Stat({ label, value, unit, action, children }: StatProps) {
  return (
    <section className="stat" aria-label={label}>
      <header>
        <h2>{label}</h2>
        {action}
      </header>
      <p>
        <span className="stat-value">{value}</span> <span className="muted">{unit}</span>
      </p>
      {children}
    </section>
  );
}

/** How many things want attention. Nothing at zero. */
export function Count({ count, of, tone = 'warn' }: { count: number; of: string; tone?: Tone }) {
  if (count === 0) return null;
  return (
    <Badge tone={tone} loud={tone === 'bad'} title={`${count} ${of}`}>
      {count}
      <span className="visually-hidden"> {of}</span>
    </Badge>
  );
}
