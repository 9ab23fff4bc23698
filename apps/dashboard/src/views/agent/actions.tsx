import type { ActionView } from '@drover/api';
import type { ActionStatus } from '@drover/fleet';
import { ListChecks } from 'lucide-react';
import { Link } from 'wouter';
import { newBid, rentals } from '../../api/outcomes';
import { useApi, useCommand } from '../../api/queries';
import { api, useRole } from '../../api/session';
import { bidUsd, dph, rate, usd } from '../../format/figures';
import { withLocalTimes } from '../../format/times';
import { capitalised, dotted } from '../../format/words';
import { Button } from '../../ui/button';
import { Dialog, openDialog } from '../../ui/dialog';
import { Empty, Loaded } from '../../ui/feedback';
import { Badge, type Tone } from '../../ui/indicators';
import { Card, Facts, Item, More } from '../../ui/layout';
import { Ago } from '../../ui/time';

const VERBS = {
  launch: 'Launch',
  take_back: 'Take back',
  stop: 'Stop',
  ban: 'Ban',
  raise_bid: 'Raise the bid',
};

const TONES: Record<ActionStatus, Tone> = {
  proposed: 'info',
  pending: 'warn',
  done: 'good',
  refused: 'bad',
  rejected: 'neutral',
  expired: 'neutral',
  withdrawn: 'neutral',
  failed: 'bad',
};

export function Approvals({ shown = Infinity }: { shown?: number }) {
  return (
    <Card title="Approvals" flush>
      <Loaded query={useApi('actions', { status: 'pending' })}>
        {({ actions }) => (
          <ul className="items">
            <PendingActions actions={actions} shown={shown} />
            {actions.length === 0 && (
              <Item>
                <span className="muted">
                  Nothing waits. In approve mode, each launch and stop comes here first.
                </span>
              </Item>
            )}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

/** Oldest first, so that a new one moves none of the others. */
export function PendingActions(props: { actions: ActionView[]; shown: number; brief?: boolean }) {
  const { actions, shown, brief } = props;
  return (
    <>
      {actions
        .toReversed()
        .slice(0, shown)
        .map((action) => (
          <ActionItem key={action.id} action={action} brief={brief} />
        ))}
      <More count={actions.length - shown} noun="more approval" href="/agent/actions" />
    </>
  );
}

export function Actions() {
  return (
    <Card title="Actions" flush>
      <Loaded query={useApi('actions')}>
        {({ actions }) => {
          const settled = actions.filter(({ status }) => status !== 'pending');
          return settled.length > 0 ? (
            <ul className="items">
              {settled.map((action) => (
                <ActionItem key={action.id} action={action} />
              ))}
            </ul>
          ) : (
            <Empty icon={ListChecks} title="No actions yet">
              Everything that the agent does or proposes is listed here, with its reason.
            </Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}

function titleOf({ kind, gpu_name, machine_id, uuid, offer_id, bid }: ActionView): string {
  const machine = machine_id === null ? null : `machine ${machine_id}`;
  const target = [gpu_name, machine].filter(Boolean).join(' on ');
  const verb =
    bid === undefined
      ? VERBS[kind]
      : `${kind === 'launch' ? 'Bid' : 'Raise the bid to'} ${bidUsd(bid)}/h for`;
  return `${verb} ${target || (uuid?.slice(0, 8) ?? `offer ${String(offer_id)}`)}`;
}

/** A `brief` one gives its reason only while it waits for an answer. */
export function ActionItem({ action, brief }: { action: ActionView; brief?: boolean }) {
  const { status, uuid, refusal, run_id } = action;
  const mayAnswer = useRole('operator') && status === 'pending';
  const terms = dotted(
    action.dph !== null && dph(action.dph),
    action.expected_rate !== null && `${rate(action.expected_rate)} proofs/h`,
  );
  return (
    <Item
      actions={
        mayAnswer ? (
          <Answer action={action} />
        ) : action.under_way ? (
          <Badge tone="info">Under way</Badge>
        ) : (
          <Badge tone={TONES[status]}>{capitalised(status)}</Badge>
        )
      }
      meta={
        <>
          {terms && `${terms} · `}
          <Ago time={action.created_at} />
          {run_id && !brief && (
            <>
              {' '}
              · <Link href={`/agent/runs/${run_id}`}>its run</Link>
            </>
          )}
        </>
      }
    >
      <div className="item-title">
        {uuid ? <Link href={`/instances/${uuid}`}>{titleOf(action)}</Link> : titleOf(action)}
      </div>
      {(!brief || status === 'pending') && (
        <div className={brief ? 'clamped' : undefined}>{action.reason}</div>
      )}
      {refusal && (
        <div className="toned" data-tone="bad">
          {withLocalTimes(refusal.message)}
        </div>
      )}
    </Item>
  );
}

function Answer({ action }: { action: ActionView }) {
  const reject = useCommand(
    (client) => client.reject({ id: action.id }),
    'Rejected. It stays away for an hour.',
  );
  return (
    <>
      <Button small {...reject}>
        Reject
      </Button>
      <Button small variant="primary" onClick={() => openDialog(<ApproveDialog action={action} />)}>
        Approve
      </Button>
    </>
  );
}

/** The list moves as the agent adds to it, so one stray click must not rent or stop anything. */
function ApproveDialog({ action }: { action: ActionView }) {
  const { id, kind, reason } = action;
  async function approve() {
    const { uuid } = await api().approve({ id });
    if (uuid && kind === 'launch') return rentals([uuid]);
    if (uuid && action.bid !== undefined) return newBid(uuid, action.bid);
    return kind === 'stop' ? 'Approved. It bills until its work is finished.' : 'Approved.';
  }
  return (
    <Dialog
      title={`${titleOf(action)}?`}
      confirm={VERBS[kind]}
      danger={kind === 'stop'}
      onConfirm={approve}
    >
      <p className="prose">The agent's reason: {reason}</p>
      {kind === 'stop' && <p>It finishes any work that it has, and is then destroyed.</p>}
      {action.bid !== undefined && <p>A bid can be outbid at any time, and then does no work.</p>}
      <Facts
        facts={{
          'Daily cost': usd(action.dph && 24 * action.dph),
          'Proofs an hour': rate(action.expected_rate),
        }}
      />
    </Dialog>
  );
}
