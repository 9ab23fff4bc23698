import type { NoteView } from '@drover/api';
import { percent } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { Badge } from '../../ui/indicators';
import { LinkedText } from '../../ui/linked-text';
import { Lines } from '../../ui/table';

interface MachineStatusProps {
  /** The ban's reason, if there is a ban. */
  ban?: string;
  cooling_until: string | null;
  live: string[];
  notes: NoteView[];
  unfit?: string | null;
  /** As a multiple of its prices. */
  overcharge?: number;
}

/** A table cell: what speaks against a machine, and its latest note. */
export function MachineStatus(props: MachineStatusProps) {
  const { ban, cooling_until, live, notes, unfit, overcharge = 1 } = props;
  const [latest, ...older] = notes.toSorted((a, b) => b.id - a.id).map(({ note }) => note);
  const remark = ban ?? (cooling_until ? `until ${dateAndTime(cooling_until)}` : unfit);
  return (
    <div title={[remark, latest, ...older].filter(Boolean).join('\n')}>
      <Lines>
        <BanBadge banned={ban !== undefined} skipped={cooling_until !== null} />{' '}
        {overcharge > 1 && (
          <Badge tone="warn">Overcharged by {percent(100 * (overcharge - 1))}</Badge>
        )}{' '}
        {live.length > 0 && <Badge tone="good">In use</Badge>}{' '}
        <span className="muted small">{remark}</span>
      </Lines>
      {latest && (
        <div className="line small">
          {older.length > 0 && <span className="muted">{notes.length} notes: </span>}
          <LinkedText text={latest} />
        </div>
      )}
    </div>
  );
}

export function BanBadge({ banned, skipped }: { banned: boolean; skipped: boolean }) {
  if (banned) return <Badge tone="bad">Banned</Badge>;
  return skipped && <Badge tone="warn">Skipped</Badge>;
}
