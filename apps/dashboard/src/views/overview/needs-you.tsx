import type { Overview } from '@drover/api';
import { CircleCheck } from 'lucide-react';
import { Link } from 'wouter';
import { useApi } from '../../api/queries';
import { plural } from '../../format/figures';
import { Loaded } from '../../ui/feedback';
import { Dot } from '../../ui/indicators';
import { Card, Item, More } from '../../ui/layout';
import { PendingActions } from '../agent/actions';
import { AlertItem } from '../agent/alerts';

const SHOWN = 3;
const URGENCY = { critical: 0, warning: 1, info: 2 };

/** Proofs that the agent would rent for, if it were allowed to. */
function unserved({ mode, demand, projected_proofs_hr, target_proofs_hr }: Overview): number {
  const isShort = projected_proofs_hr === 0 || projected_proofs_hr < target_proofs_hr;
  return mode === 'observe' && isShort && !demand.stale ? (demand.pending ?? 0) : 0;
}

export function NeedsYou({ overview }: { overview: Overview }) {
  const approvals = useApi('actions', { status: 'pending' });
  const stillBilling = overview.states.killed;
  const waiting = unserved(overview);
  return (
    <Card title="Needs you" flush actions={<Link href="/agent/alerts">All alerts</Link>}>
      <Loaded query={useApi('alerts')}>
        {({ alerts }) => {
          const open = alerts
            .filter(({ acked }) => !acked)
            .sort((a, b) => URGENCY[a.severity] - URGENCY[b.severity]);
          return (
            <ul className="items">
              {stillBilling > 0 && (
                <Item lead={<Dot tone="bad" />} actions={<Link href="/fleet">See the fleet</Link>}>
                  <strong className="toned" data-tone="bad">
                    {plural(stillBilling, 'instance')} killed but still billing
                  </strong>
                </Item>
              )}
              {waiting > 0 && (
                <Item
                  lead={<Dot tone="warn" />}
                  actions={<Link href="/offers">See the offers</Link>}
                >
                  <strong>{plural(waiting, 'proof')} waiting.</strong> In observe the agent rents
                  nothing: switch the mode, or launch an offer yourself.
                </Item>
              )}
              {approvals.data && (
                <PendingActions actions={approvals.data.actions} shown={SHOWN} brief />
              )}
              {approvals.error && (
                <More count={overview.pending_actions} noun="approval" href="/agent/actions" />
              )}
              {open.slice(0, SHOWN).map((alert) => (
                <AlertItem key={alert.id} alert={alert} />
              ))}
              <More count={open.length - SHOWN} noun="more alert" href="/agent/alerts" />
              {stillBilling + waiting + overview.pending_actions + open.length === 0 && (
                <Item lead={<CircleCheck className="toned" data-tone="good" aria-hidden />}>
                  Nothing. No open alerts, and nothing to approve.
                </Item>
              )}
            </ul>
          );
        }}
      </Loaded>
    </Card>
  );
}
