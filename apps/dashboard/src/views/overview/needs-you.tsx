import { CircleCheck } from 'lucide-react';
import { Link } from 'wouter';
import { useApi } from '../../api/queries';
import { plural } from '../../format/figures';
import { Loaded } from '../../ui/feedback';
import { Dot } from '../../ui/indicators';
import { Card, Item, More } from '../../ui/layout';
import { ActionItem, usePendingActions } from '../agent/actions';
import { AlertItem } from '../agent/alerts';

const SHOWN = 3;
const URGENCY = { critical: 0, warning: 1, info: 2 };

export function NeedsYou({ stillBilling }: { stillBilling: number }) {
  const approvals = usePendingActions();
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
              {approvals.slice(0, SHOWN).map((action) => (
                <ActionItem key={action.id} action={action} brief />
              ))}
              <More count={approvals.length - SHOWN} noun="more approval" href="/agent/actions" />
              {open.slice(0, SHOWN).map((alert) => (
                <AlertItem key={alert.id} alert={alert} />
              ))}
              <More count={open.length - SHOWN} noun="more alert" href="/agent/alerts" />
              {stillBilling + approvals.length + open.length === 0 && (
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
