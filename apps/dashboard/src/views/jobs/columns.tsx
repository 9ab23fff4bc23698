import { JobState, type JobRow } from '@drover/api';
import { Link } from 'wouter';
import { UNKNOWN } from '../../format/figures';
import { duration, instant } from '../../format/times';
import { dotted } from '../../format/words';
import { Badge, type Tone } from '../../ui/indicators';
import { Lines, type Column } from '../../ui/table';
import { Ago } from '../../ui/time';

export const JOB_STATES: Record<JobState, { label: string; tone: Tone }> = {
  waiting: { label: 'Waiting', tone: 'warn' },
  proving: { label: 'Proving', tone: 'info' },
  done: { label: 'Done', tone: 'good' },
  failed: { label: 'Failed', tone: 'bad' },
};

const KINDS = { porep: 'PoRep', snap: 'Snap', post: 'PoSt' };
const OUTCOMES = { error: 'Error', timeout: 'Timeout', lost: 'Lost', returned: 'Sent again' };

const none = <span className="muted">{UNKNOWN}</span>;

const secondsTaken = ({ received_at, ended_at }: JobRow) =>
  ended_at ? (instant(ended_at) - instant(received_at)) / 1000 : null;

/** `names` are the workers', by uuid. */
export function jobColumns(names: Map<string, string>): Column<JobRow>[] {
  const nameOf = (uuid: string) => names.get(uuid) ?? uuid.slice(0, 8);
  const failureOf = ({ error, failures }: JobRow) => {
    const last = failures.at(-1);
    const where = last && `${OUTCOMES[last.outcome]} on ${nameOf(last.uuid)}`;
    return { why: error ?? last?.error, where };
  };
  return [
    {
      title: 'Job',
      sortBy: (row) => row.request_id,
      cell: (row) => (
        <>
          <Lines below={dotted(KINDS[row.kind], row.market && 'market')}>
            <span className="prose">{row.request_id}</span>
          </Lines>
          <div className="narrow-only small">
            {row.uuid && <Link href={`/instances/${row.uuid}`}>{nameOf(row.uuid)}</Link>}
            <div className="prose clamped muted">{failureOf(row).why}</div>
          </div>
        </>
      ),
    },
    {
      title: 'State',
      width: 92,
      sortBy: (row) => JobState.options.indexOf(row.state),
      cell: ({ state, settled }) => (
        <Lines below={state === 'done' && !settled && 'not settled'}>
          <Badge tone={JOB_STATES[state].tone}>{JOB_STATES[state].label}</Badge>
        </Lines>
      ),
    },
    {
      title: 'Worker',
      width: 96,
      from: 'tablet',
      sortBy: ({ uuid }) => uuid && nameOf(uuid),
      cell: ({ uuid }) =>
        uuid ? (
          <Lines>
            <Link href={`/instances/${uuid}`}>{nameOf(uuid)}</Link>
          </Lines>
        ) : (
          none
        ),
    },
    {
      title: 'Attempts',
      kind: 'figure',
      width: 84,
      from: 'tablet',
      sortBy: (row) => row.attempts,
      cell: (row) => row.attempts,
    },
    {
      title: 'Received',
      kind: 'figure',
      width: 96,
      from: 'laptop',
      sortBy: (row) => row.received_at,
      cell: (row) => <Ago time={row.received_at} />,
    },
    {
      title: 'Took',
      kind: 'figure',
      width: 84,
      from: 'laptop',
      sortBy: secondsTaken,
      cell: (row) => (row.ended_at ? duration(secondsTaken(row)) : none),
    },
    {
      title: 'Last failure',
      width: '38%',
      from: 'tablet',
      sortBy: (row) => failureOf(row).why,
      cell: (row) => {
        const { why, where } = failureOf(row);
        if (!why) return none;
        return (
          <Lines below={where}>
            <span title={why}>{why}</span>
          </Lines>
        );
      },
    },
  ];
}
