import type { RunView } from '@drover/api';
import { Bot, ChevronRight } from 'lucide-react';
import { Link } from 'wouter';
import { useApi } from '../../api/queries';
import { plural, whole } from '../../format/figures';
import { dotted } from '../../format/words';
import { Empty, Loaded, Notice } from '../../ui/feedback';
import { Badge } from '../../ui/indicators';
import { Card } from '../../ui/layout';
import { Ago } from '../../ui/time';

const VERDICTS = {
  acted: { tone: 'good', label: 'Acted' },
  proposed: { tone: 'info', label: 'Proposed' },
  refused: { tone: 'bad', label: 'Refused' },
  nothing: { tone: 'neutral', label: 'No change' },
} as const;

export function Runs() {
  return (
    <Card title="Runs" flush>
      <Loaded query={useApi('runs')}>
        {({ runs }) =>
          runs.length > 0 ? (
            <ul className="items">
              {runs.map((run) => (
                <li key={run.id}>
                  <Run run={run} />
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={Bot} title="The agent has not run yet">
              It wakes when the fleet or the demand changes, and when you write to it.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function OneRun({ id }: { id: string }) {
  return (
    <Card title="Run" flush actions={<Link href="/agent/runs">All runs</Link>}>
      <Loaded query={useApi('run', { id })}>{(run) => <Run run={run} open />}</Loaded>
    </Card>
  );
}

function Run({ run, open }: { run: RunView; open?: boolean }) {
  const { tone, label } = VERDICTS[run.verdict];
  const tokens = run.tokens.input + run.tokens.output;
  const about = dotted(
    `by the ${run.decided_by}`,
    run.trigger,
    plural(run.tool_calls.length, 'tool call'),
    `${whole(run.duration_ms)} ms`,
    tokens > 0 && plural(tokens, 'token'),
  );
  return (
    <details className="run" open={open}>
      <summary className="item">
        <span className="item-lead">
          <ChevronRight className="muted" aria-hidden />
        </span>
        <span className="item-text">
          <span className="prose clamped">{run.summary}</span>
          <span className="muted small">
            <Ago time={run.started_at} /> · {about}
          </span>
        </span>
        <span className="row">
          {run.failure && <Badge tone="warn">Model failed</Badge>}
          <Badge tone={tone}>{label}</Badge>
        </span>
      </summary>
      <div className="stack">
        {run.failure && <Notice tone="warn">The planner took over: {run.failure}</Notice>}
        {run.tool_calls.map((call, index) => (
          <div key={index} className="stack tight">
            <code>
              <strong>{call.name}</strong> {JSON.stringify(call.arguments)}
            </code>
            <pre tabIndex={0}>{call.result}</pre>
          </div>
        ))}
        <div className="stack tight">
          <h3>What it saw</h3>
          <pre tabIndex={0}>{run.observation}</pre>
        </div>
      </div>
    </details>
  );
}
