import type { ThreadLine } from '@drover/api';
import { ArrowDownToLine, MessagesSquare } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { useApi, useCommand } from '../../api/queries';
import { useIsAdmin } from '../../api/session';
import { dateAndTime, timeOfDay } from '../../format/times';
import { Button } from '../../ui/button';
import { Empty, Loaded } from '../../ui/feedback';
import { Choice } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { useFollow } from '../../ui/use-follow';

const SCOPES = [
  { value: 'all', label: 'Everything' },
  { value: 'talk', label: 'Conversation' },
];

export function Thread() {
  const [scope, setScope] = useState('all');
  const isAdmin = useIsAdmin();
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
      {isAdmin && <ReplyBox />}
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

function Entry({ role, text, time, event, run_id }: ThreadLine) {
  return (
    <div className="entry" data-role={role}>
      <time className="muted small" title={dateAndTime(time)}>
        {timeOfDay(time)}
      </time>
      <div className="prose">
        {role !== 'system' && (
          <div className="row small">
            <strong>{role === 'agent' ? 'Agent' : 'Operator'}</strong>
            {run_id && <Link href={`/agent/runs/${run_id}`}>its run</Link>}
          </div>
        )}
        {event?.type.startsWith('drover.instance.') ? (
          <Linked text={text} uuid={event.subject} />
        ) : (
          text
        )}
      </div>
    </div>
  );
}

/** The model needs the whole uuid. A person is better served by a short link. */
function Linked({ text, uuid }: { text: string; uuid: string }) {
  const [before, ...after] = text.split(`uuid=${uuid}`);
  if (after.length === 0) return text;
  return (
    <>
      {before}
      <Link href={`/instances/${uuid}`}>{uuid.slice(0, 8)}</Link>
      {after.join(uuid)}
    </>
  );
}

function ReplyBox() {
  const [text, setText] = useState('');
  const send = useCommand(async (client) => {
    await client.say({ text });
    setText((current) => (current === text ? '' : current));
  }, 'Sent to the agent.');
  const disabled = send.disabled || text.trim() === '';
  return (
    <div className="reply">
      <textarea
        aria-label="Message to the agent"
        placeholder="Tell the agent something…"
        rows={1}
        maxLength={8000}
        value={text}
        onChange={(event) => setText(event.target.value)}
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
