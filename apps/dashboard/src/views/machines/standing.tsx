import type { NoteView } from '@drover/api';
import { dateAndTime } from '../../format/times';
import { Badge } from '../../ui/indicators';
import { Lines } from '../../ui/table';

interface StandingProps {
  /** The ban's reason, if there is a ban. */
  ban?: string;
  cooling_until: string | null;
  live: string[];
  notes: NoteView[];
  unfit?: string | null;
}

/** A table cell: what speaks against a machine, and its latest note. */
export function Standing({ ban, cooling_until, live, notes, unfit }: StandingProps) {
  const [latest, ...older] = notes.toSorted((a, b) => b.id - a.id).map(({ note }) => note);
  const remark = ban ?? (cooling_until ? `until ${dateAndTime(cooling_until)}` : unfit);
  return (
    <div title={[remark, latest, ...older].filter(Boolean).join('\n')}>
      <Lines>
        {ban !== undefined && <Badge tone="bad">Banned</Badge>}
        {ban === undefined && cooling_until && <Badge tone="warn">Skipped</Badge>}{' '}
        {live.length > 0 && <Badge tone="good">In use</Badge>}{' '}
        <span className="muted small">{remark}</span>
      </Lines>
      {latest && (
        <div className="line small">
          {older.length > 0 && <span className="muted">{notes.length} notes: </span>}
          {latest}
        </div>
      )}
    </div>
  );
}
