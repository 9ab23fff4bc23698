import type { ThreadLine } from '@drover/api';
import { ArrowDownToLine, MessagesSquare } from 'lucide-react';
import { Link } from 'wouter';
import { useApi, useCommand } from '../../api/queries';
import { useRole } from '../../api/session';
import { dateAndTime, timeOfDay } from '../../format/times';
import { dotted } from '../../format/words';
import { useChoiceParam } from '../../ui/address';
import { Button } from '../../ui/button';
import { keptEdits, useEdits } from '../../ui/edits';
import { Empty, Loaded } from '../../ui/feedback';
import { Choice } from '../../ui/fields';
import { InstanceLink } from '../../ui/instance-link';
import { Card } from '../../ui/layout';
import { LinkedText } from '../../ui/linked-text';
import { useFollow } from '../../ui/use-follow';

const SCOPES = [
  { value: 'all', label: 'Everything' },
  { value: 'talk', label: 'Conversation' },
];

export function Thread() {
  const [scope, setScope] = useChoiceParam('thread', SCOPES, 'all');
  const mayAct = useRole('operator');
  return (
    <Card
      title="Thread"
      flush
      actions={<Choice label="Show" options={SCOPES} value={scope} onChange={setScope} />}
    >
      <Loaded query={useApi('thread', { tail: 300 })}>
        {({ entries }) => (
          <Entries
            key={scope}
            entries={entries.filter(({ role }) => scope === 'all' || role !== 'system')}
          />
        )}
      </Loaded>
      {mayAct && <ReplyBox />}
    </Card>
  );
}

function Entries({ entries }: { entries: ThreadLine[] }) {
  const { shown, following, toggle, scroller, onScroll } = useFollow(entries);
  return (
    <div className="thread">
      <div
        ref={scroller}
        onScroll={onScroll}
        role="log"
        aria-label="Entries"
        aria-live="off"
        tabIndex={0}
      >
        {shown.length === 0 && (
          <Empty icon={MessagesSquare} title="Nothing has been said yet">
            The agent reports here, between the fleet's events and your messages.
          </Empty>
        )}
        {shown.map((entry) => (
          <Entry key={entry.seq} {...entry} />
        ))}
      </div>
      {!following && (
        <Button small icon={ArrowDownToLine} onClick={toggle}>
          Latest
        </Button>
      )}
    </div>
  );
}

function Entry({ role, text, time, run_id, by }: ThreadLine) {
  return (
    <div className="entry" data-role={role}>
      <time className="muted small" title={dateAndTime(time)}>
        {timeOfDay(time)}
      </time>
      <div className="prose">
        {role !== 'system' && (
          <div className="row small">
            <strong>{role === 'agent' ? 'Agent' : by && by !== 'admin' ? by : 'Operator'}</strong>
            {run_id && <Link href={`/agent/runs/${run_id}`}>its run</Link>}
          </div>
        )}
        {role === 'system' ? <News text={text} /> : <LinkedText text={text} />}
      </div>
    </div>
  );
}

const STATE_CHANGE =
  /^\[State change\] uuid=([\w-]+): (.*?) label="((?:[^"\\]|\\.)*)"(?:, (.*))?$/s;

/** A transition is written for the model. A person wants the instance's name first. */
function News({ text }: { text: string }) {
  const [, uuid, change, label = '', details] = STATE_CHANGE.exec(text) ?? [];
  if (!uuid) return <LinkedText text={text.replace('] uuid=', '] ')} />;
  return (
    <>
      <InstanceLink uuid={uuid} label={label} /> {dotted(change, details)}
    </>
  );
}

const MESSAGE = keptEdits('/agent', 'Your message to the agent is not sent.');

function ReplyBox() {
  const { textOf, type, save } = useEdits<'text'>(MESSAGE, () => '');
  const text = textOf('text');
  const send = useCommand((client) => save(() => client.say({ text })), 'Sent to the agent.');
  const disabled = send.disabled || text.trim() === '';
  return (
    <div className="reply">
      <textarea
        aria-label="Message to the agent"
        placeholder="Tell the agent something…"
        rows={1}
        maxLength={8000}
        value={text}
        onChange={(event) => type('text', event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (!disabled) send.onClick();
        }}
      />
      <Button variant="primary" {...send} disabled={disabled}>
        Send
      </Button>
    </div>
  );
}
