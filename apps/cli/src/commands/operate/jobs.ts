import { JobState, type Client, type JobRow } from '@drover/api';
import { Option, type Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { timeBetween, timestamp, shortUuid } from '../../terminal/format';
import { colors, Styled } from '../../terminal/output';
import { tableOr } from '../../terminal/table';
import { wholeNumber } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

const COLORS = {
  waiting: colors.yellow,
  proving: colors.cyan,
  done: colors.green,
  failed: colors.red,
};

export const jobsCommand = (): Command =>
  command(
    'jobs',
    "List Curio's open calls, and those of the last hour",
    'jobs',
    'jobs --state failed',
  )
    .addOption(new Option('--state <state>', 'only these').choices(JobState.options))
    .option('--limit <count>', 'at most so many (default: 500)', wholeNumber)
    .action(withApi(list));

async function list(api: Client, wanted: { state?: JobState; limit?: number }): Promise<Result> {
  const json = await api.jobs({ state: wanted.state, limit: wanted.limit });
  const counts = JobState.options.map((state) => `${json.counts[state]} ${state}`);
  const rows = tableOr('No jobs.', json.jobs, [
    { title: 'request', cell: ({ request_id }) => request_id },
    { title: 'state', cell: ({ state }) => Styled.of(state, COLORS[state]) },
    { title: 'worker', cell: ({ uuid }) => uuid && shortUuid(uuid) },
    { title: 'attempts', cell: ({ attempts }) => attempts },
    { title: 'received', cell: ({ received_at }) => timestamp(received_at) },
    {
      title: 'took',
      cell: (row) => row.ended_at && timeBetween(row.received_at, row.ended_at),
      right: true,
    },
    { title: 'last failure', cell: lastFailure },
  ]);
  return { json, text: [...rows, '', `${counts.join(', ')}.`] };
}

function lastFailure({ error, failures }: JobRow): string {
  const last = failures.at(-1);
  return error ?? (last ? `${shortUuid(last.uuid)}: ${last.error}` : '');
}
