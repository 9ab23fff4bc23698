import type { ApiEvent, InstanceView } from '@drover/api';
import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { read } from '../../api/queries';
import { plural, usd } from '../../format/figures';
import { dateAndTime } from '../../format/times';
import { Loaded } from '../../ui/feedback';
import { Dot } from '../../ui/indicators';
import { Card } from '../../ui/layout';
import { stepOf, type Step } from './steps';

const PAGE = 1000;

async function eventsOf(uuid: string, after = 0): Promise<ApiEvent[]> {
  const { events } = await read('events', { uuid, after, limit: PAGE });
  const last = events[PAGE - 1];
  return last ? [...events, ...(await eventsOf(uuid, last.seq))] : events;
}

export function Story({ row }: { row: InstanceView }) {
  const { uuid, bill, usage, ended_at } = row;
  const story = useQuery({ queryKey: ['events', uuid], queryFn: () => eventsOf(uuid) });
  const reckoning = `an estimated ${usd(bill.total)} for ${plural(usage.proofs, 'proof')}`;
  return (
    <Card title="Story">
      <Loaded query={story}>
        {(events) => (
          <ol className="story">
            {events.map((event) => {
              const step = stepOf(event);
              return step && <StepItem key={event.seq} time={event.time} {...step} />;
            })}
            <StepItem
              tone="neutral"
              title={ended_at ? `In all: ${reckoning}` : `So far: ${reckoning}`}
            />
          </ol>
        )}
      </Loaded>
    </Card>
  );
}

function StepItem({ title, tone, detail, runId, time }: Step & { time?: string }) {
  return (
    <li>
      <Dot tone={tone} />
      <div>
        <div className="item-title">{title}</div>
        {detail && (
          <div className="prose muted">
            {detail}
            {runId && (
              <>
                {' '}
                · <Link href={`/agent/runs/${runId}`}>its run</Link>
              </>
            )}
          </div>
        )}
      </div>
      {time && <time className="muted small">{dateAndTime(time)}</time>}
    </li>
  );
}
