import type { Mode } from '@drover/fleet';
import { Bot } from 'lucide-react';
import { Link } from 'wouter';
import { useApi } from '../../api/queries';
import { MODES } from '../../format/words';
import { Card, Item } from '../../ui/layout';
import { Ago } from '../../ui/time';
import { ActionItem } from '../agent/actions';

export function AgentSummary({ mode, shown }: { mode: Mode; shown: number }) {
  const run = useApi('runs', { limit: 1 }).data?.runs[0];
  const actions = useApi('actions', { limit: 20 }).data?.actions ?? [];
  return (
    <Card title="Agent" flush actions={<Link href="/agent">Activity</Link>}>
      <ul className="items">
        <Item
          lead={<Bot className="muted" aria-hidden />}
          meta={run ? <Ago time={run.started_at} /> : 'It has not run yet.'}
        >
          <span className="clamped">{run?.summary ?? MODES[mode].meaning}</span>
        </Item>
        {actions
          .filter(({ status }) => status !== 'pending')
          .slice(0, shown)
          .map((action) => (
            <ActionItem key={action.id} action={action} brief />
          ))}
      </ul>
    </Card>
  );
}
