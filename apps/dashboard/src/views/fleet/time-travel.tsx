import { useEffect, useState } from 'react';
import { useBeginning } from '../../api/queries';
import { dateAndTime, localInput } from '../../format/times';
import { useNow } from '../../ui/time';

const SETTLE_MS = 120;

export function TimeTravel({ at, onChange }: { at: number; onChange: (at: number) => void }) {
  const now = useNow();
  const beginning = useBeginning() ?? now;
  // The thumb follows the hand at once. The fleet is fetched when the hand rests.
  const [dragged, setDragged] = useState<number | null>(null);
  useEffect(() => {
    if (dragged === null) return undefined;
    const timer = setTimeout(() => {
      onChange(dragged);
      setDragged(null);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [dragged, onChange]);

  const shown = dragged ?? at;
  return (
    <div className="time-travel notice" data-tone="info" role="group" aria-label="Look back">
      <label className="row">
        <strong>The fleet as it was at</strong>
        <input
          type="datetime-local"
          step={1}
          max={localInput(now)}
          value={localInput(shown)}
          onChange={({ target }) => {
            const typed = new Date(target.value).getTime();
            if (Number.isFinite(typed)) setDragged(typed);
          }}
        />
      </label>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={dateAndTime(shown)}
        min={beginning}
        max={now}
        step="any"
        value={shown}
        onChange={({ target }) => setDragged(Math.round(target.valueAsNumber))}
      />
    </div>
  );
}
