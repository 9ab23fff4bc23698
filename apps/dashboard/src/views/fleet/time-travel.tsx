import { useCallback, useEffect, useState } from 'react';
import { useBeginning } from '../../api/queries';
import { dateAndTime, localInput } from '../../format/times';
import { useParam } from '../../ui/address';
import { serverNow, useNow } from '../../ui/time';

const SETTLE_MS = 120;

/** The time that Fleet looks back to, or null. An address that names no past time shows the present. */
export function usePastTime(): [number | null, (at: number | null) => void] {
  const [text, setText] = useParam('at');
  const set = useCallback(
    // The control shows whole seconds, and the fleet must be the one of the time shown.
    (at: number | null) =>
      setText(
        at === null ? '' : new Date(Math.min(at, serverNow())).toISOString().replace(/\.\d+/, ''),
      ),
    [setText],
  );
  const at = Date.parse(text);
  return [at >= 0 && at <= serverNow() ? at : null, set];
}

export function TimeTravel({ at, onChange }: { at: number; onChange: (at: number) => void }) {
  const now = useNow();
  const beginning = useBeginning() ?? now;
  // The thumb follows the hand at once. The fleet is fetched when the hand rests.
  const [dragged, setDragged] = useState<number | null>(null);
  // A date that is half typed may be any time, so it stays in the field and is not looked up.
  const [refused, setRefused] = useState<{ text: string; instead: number } | null>(null);
  const badText = refused?.instead === at && dragged === null ? refused.text : undefined;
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
          aria-invalid={badText !== undefined}
          value={badText ?? localInput(shown)}
          onChange={({ target }) => {
            const typed = new Date(target.value).getTime();
            const isPast = typed >= 0 && typed <= serverNow();
            setDragged(isPast ? typed : null);
            setRefused(isPast ? null : { text: target.value, instead: at });
          }}
        />
      </label>
      {badText !== undefined && (
        <span className="toned" data-tone="bad" role="alert">
          Choose a time that has passed. This is still the fleet of {dateAndTime(at)}.
        </span>
      )}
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
