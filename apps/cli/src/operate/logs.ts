import type { Client, LogLine } from '@drover/api';
import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { command, type JsonOption, type Result } from '../terminal/command';
import { moment } from '../terminal/format';
import { colors, print, printJsonLine, remark, Styled, type Line } from '../terminal/output';
import { whole } from './arguments';
import { withApi } from './connect';
import { findUuid } from './find-instance';
import { linesAfter, MOST_LINES, type Tail } from './log-tail';
import { isOutage, outageReporter } from './outage';

interface Options extends JsonOption {
  source?: string;
  tail: number;
  follow?: boolean;
}

const LOOK_EVERY_MS = 1000;

export const logsCommand = (): Command =>
  command(
    'logs',
    "Print the end of a worker's logs, or of Drover's own",
    'logs 8103ab83 --source cuzk --follow',
    'logs --source provisioner',
  )
    .argument('[uuid]', "an instance's uuid, or a unique prefix of it")
    .option('-f, --follow', 'go on printing. With --json, one object a line')
    .option('--source <name>', 'only this program or service')
    .option('-n, --tail <count>', 'how many lines', whole, 200)
    .action(withApi(logs));

async function logs(
  api: Client,
  prefix: string | undefined,
  { source, tail: count, follow, json }: Options,
): Promise<Result> {
  const uuid = prefix === undefined ? undefined : await findUuid(api, prefix);
  const tail = tailOf(api, uuid, source);
  // Following needs the last line, even if none is to be shown.
  const end = await tail(Math.max(1, count));
  const lines = count > 0 ? end : [];
  if (follow) {
    const show = (some: LogLine[]) =>
      json ? some.forEach(printJsonLine) : print(some.map(lineOf));
    show(lines);
    return followFrom(end.at(-1), tail, show);
  }
  if (end.length === 0) remark('There are no such lines.');
  return { json: lines, text: lines.map(lineOf) };
}

function tailOf(api: Client, uuid?: string, source?: string): Tail {
  if (uuid !== undefined) return (tail) => api.instanceLogs({ uuid, source, tail });
  if (source === undefined) return (tail) => api.managerLogs({ tail });
  return async (count) => {
    const all = await api.managerLogs({ tail: MOST_LINES });
    return all.filter(({ src }) => src === source).slice(-count);
  };
}

async function followFrom(
  last: LogLine | undefined,
  tail: Tail,
  show: (lines: LogLine[]) => void,
): Promise<never> {
  const onConnection = outageReporter();
  for (;;) {
    await sleep(LOOK_EVERY_MS);
    try {
      const { lines, skipped } = await linesAfter(last, tail);
      onConnection(true);
      if (skipped) remark('drover: The log grew too fast, and some lines are left out.');
      show(lines);
      last = lines.at(-1) ?? last;
    } catch (error) {
      if (!isOutage(error)) throw error;
      onConnection(false);
    }
  }
}

const lineOf = ({ ts, src, text }: LogLine): Line =>
  Styled.join([Styled.of(`${moment(ts)} [${src}]`, colors.dim), text]);
