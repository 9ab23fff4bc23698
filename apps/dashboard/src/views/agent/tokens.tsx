import type { Overview } from '@drover/api';
import { Pencil } from 'lucide-react';
import { useRole } from '../../api/session';
import { whole } from '../../format/figures';
import { IconButton } from '../../ui/button';
import { Badge, Meter, Stat } from '../../ui/indicators';
import { editTokenLimit } from '../settings/dialogs';

export function Tokens({ tokens_today: used, max_daily_tokens: limit }: Overview['budget']) {
  const isUsedUp = used > 0 && used >= (limit ?? Infinity);
  const edit = <IconButton icon={Pencil} label="Edit the token limit" onClick={editTokenLimit} />;
  return (
    <Stat
      label="Model tokens today"
      value={whole(used)}
      unit={
        <>
          {limit === null ? 'with no limit' : `of ${whole(limit)}`}{' '}
          {isUsedUp && <Badge tone="warn">Used up</Badge>}
        </>
      }
      action={useRole('admin') && edit}
    >
      {limit !== null && (
        <Meter
          label="Tokens against the limit"
          value={used}
          max={limit}
          tone={used > 0.9 * limit ? 'warn' : 'good'}
        />
      )}
      <div className="muted small">{meaningOf(used, limit ?? Infinity)}</div>
    </Stat>
  );
}

/** Only the agent knows whether a model is configured, so each of these holds without one too. */
function meaningOf(used: number, limit: number): string {
  if (limit === 0) return 'The limit is 0, so the planner decides alone.';
  if (used >= limit) return 'The planner decides until 00:00 UTC, or until the limit is raised.';
  if (used === 0) return 'No model has used any since 00:00 UTC. The planner needs none.';
  return 'Input and output since 00:00 UTC, diagnoses included.';
}
