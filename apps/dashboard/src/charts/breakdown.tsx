import { apportion } from '@drover/api';
import { sum } from '@drover/fleet';
import { percent, usd } from '../format/figures';
import './charts.css';
import { paint, type Colour } from './legend';

export interface Part {
  name: string;
  colour: Colour;
  usd: number;
}

/** How a sum of money divides. */
export function Breakdown({ parts }: { parts: Part[] }) {
  const total = sum(parts.map((part) => part.usd));
  const shares = parts.map((part) => (100 * part.usd) / total);
  const percents = apportion(shares, 100, 0);
  return (
    <div className="breakdown">
      <div aria-hidden>
        {parts.map(
          (part) =>
            part.usd > 0 && (
              <span
                key={part.name}
                style={{ ...paint(part.colour), flexGrow: (100 * part.usd) / total }}
              />
            ),
        )}
      </div>
      <dl>
        {parts.map((part, index) => (
          <div key={part.name}>
            <dt>
              <i className="swatch" style={paint(part.colour)} />
              {part.name}
            </dt>
            <dd>{usd(part.usd)}</dd>
            <dd className="muted">{percent(percents[index])}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
