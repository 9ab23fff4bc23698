import type { Client, LogLine } from '@drover/api';
import type { Command } from 'commander';
import { command, type Result } from '../terminal/command';
import { moment } from '../terminal/format';
import { colors, remark, Styled } from '../terminal/output';
import { whole } from './arguments';
import { withApi } from './connect';
import { findUuid } from './find-instance';

interface Options {
  source?: string;
  tail: number;
}

const MOST_LINES = 10_000;

export const logsCommand = (): Command =>
  command(
    'logs',
    "Print the end of a worker's logs, or of Drover's own",
    'logs 8103ab83 --source cuzk',
    'logs --source provisioner',
  )
    .argument('[uuid]', "an instance's uuid, or a unique prefix of it")
    .option('--source <name>', 'only this program or service')
    .option('-n, --tail <count>', 'how many lines', whole, 200)
    .action(withApi(logs));

async function logs(
  api: Client,
  prefix: string | undefined,
  { source, tail }: Options,
): Promise<Result> {
  const lines =
    prefix === undefined
      ? await ownLog(api, { source, tail })
      : await api.instanceLogs({ uuid: await findUuid(api, prefix), source, tail });
  if (lines.length === 0) remark('There are no such lines.');
  return {
    json: lines,
    text: lines.map(({ ts, src, text }) =>
      Styled.join([Styled.of(`${moment(ts)} [${src}]`, colors.dim), text]),
    ),
  };
}

async function ownLog(api: Client, { source, tail }: Options): Promise<LogLine[]> {
  if (source === undefined) return api.managerLogs({ tail });
  const all = await api.managerLogs({ tail: MOST_LINES });
  return all.filter(({ src }) => src === source).slice(-tail);
}
