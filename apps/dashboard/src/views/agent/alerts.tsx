import type { AlertView, AlertWithRemedy } from '@drover/api';
import { BellOff, CircleAlert, Info, TriangleAlert } from 'lucide-react';
import { useApi, useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { useChoiceParam } from '../../ui/address';
import { Button } from '../../ui/button';
import { Empty, Loaded } from '../../ui/feedback';
import { Choice } from '../../ui/fields';
import { Badge } from '../../ui/indicators';
import { Card, Item } from '../../ui/layout';
import { LinkedText } from '../../ui/linked-text';
import { Ago } from '../../ui/time';

const SEVERITIES = {
  info: { icon: Info, tone: 'info' },
  warning: { icon: TriangleAlert, tone: 'warn' },
  critical: { icon: CircleAlert, tone: 'bad' },
};

const SCOPES = [
  { value: 'open', label: 'Open' },
  { value: 'all', label: 'All' },
];

export function Alerts() {
  const [scope, setScope] = useChoiceParam('alerts', SCOPES, 'open');
  return (
    <Card
      title="Alerts"
      flush
      actions={<Choice label="Show" options={SCOPES} value={scope} onChange={setScope} />}
    >
      <Loaded query={useApi('alerts', scope === 'all' ? { include: 'cleared' } : undefined)}>
        {({ alerts }) =>
          alerts.length > 0 ? (
            <ul className="items">
              {alerts.map((alert) => (
                <AlertItem key={alert.id} alert={alert} />
              ))}
            </ul>
          ) : (
            <Empty icon={BellOff} title="No alerts">
              Drover raises one only when it needs a person.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function AlertItem({ alert }: { alert: AlertWithRemedy }) {
  const { icon: Icon, tone } = SEVERITIES[alert.severity];
  return (
    <Item
      lead={<Icon className="toned" data-tone={tone} role="img" aria-label={alert.severity} />}
      meta={<Ago time={alert.raised_at} />}
      actions={<Acknowledgement {...alert} />}
    >
      <LinkedText text={alert.message} />
      {!alert.cleared_at && <NextStep {...alert.remedy} />}
    </Item>
  );
}

function NextStep({ next, path }: AlertWithRemedy['remedy']) {
  return (
    <div className="small">
      <strong>Next:</strong>{' '}
      {next.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}{' '}
      <a href={`.${path}`} target="_blank" rel="noreferrer">
        Remedy
      </a>
    </div>
  );
}

function Acknowledgement({ id, acked, cleared_at }: AlertView) {
  const ack = useCommand((client) => client.ackAlert({ id }), 'Alert acknowledged.');
  const mayAct = useRole('operator');
  if (acked) return <Badge>Acknowledged</Badge>;
  if (cleared_at) return <Badge tone="good">Cleared</Badge>;
  return (
    mayAct && (
      <Button small {...ack}>
        Acknowledge
      </Button>
    )
  );
}
