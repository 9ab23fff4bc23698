import type { CSSProperties } from 'react';
import './charts.css';

export type Colour = 'green' | 'blue' | 'sky' | 'teal' | 'violet' | 'amber' | 'red' | 'grey';

export const paint = (colour: Colour): CSSProperties => ({ color: `var(--series-${colour})` });

interface Entry {
  name: string;
  colour: Colour;
  shape?: string;
  reading?: string;
}

export function Legend({ entries, note }: { entries: Entry[]; note?: string }) {
  return (
    <figcaption className="legend">
      {entries.map(({ name, colour, shape, reading }) => (
        <span key={name}>
          <i className="swatch" data-shape={shape} style={paint(colour)} />
          {name} {reading && <strong>{reading}</strong>}
        </span>
      ))}
      {note && <time>{note}</time>}
    </figcaption>
  );
}
