import type { Client, LogLine } from '@drover/api';
import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage, outageReporter, withApi } from '../../client/connect';
import { findUuid } from '../../client/find-instance';
import { wholeNumber } from '../../terminal/arguments';
import { command, type JsonOption, type Result } from '../../terminal/command';
import { timestamp } from '../../terminal/format';
import {
  colors,
  print,
  printJsonLine,
  printStderr,
  Styled,
  type Line,
} from '../../terminal/output';

interface Options extends JsonOption {
  source?: string;
  tail: number;
  follow?: boolean;
}

const POLL_INTERVAL_MS = 1000;

export const logsCommand = (): Command =>
  command(
    'logs',
    "Print the end of a worker's logs, or of Drover's own",
    'logs 8103ab83 --source cuzk --follow',
    'logs --source provisioner',
  )
    .argument('[uuid]', "an instance's uuid or its start, its label, or its rental's id")
    .option('-f, --follow', 'go on printing. With --json, one object a line')
    .option('--source <name>', 'only this program or service')
    .option('-n, --tail <count>', 'how many lines', wholeNumber, 200)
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
  if (end.length === 0) printStderr('There are no such lines.');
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
    await sleep(POLL_INTERVAL_MS);
    try {
      const { lines, skipped } = await linesAfter(last, tail);
      onConnection(true);
      if (skipped) printStderr('drover: The log grew too fast, and some lines are left out.');
      show(lines);
      last = lines.at(-1) ?? last;
    } catch (error) {
      if (!isOutage(error)) throw error;
      onConnection(false);
    }
  }
}

const lineOf = ({ ts, src, text }: LogLine): Line =>
  Styled.join([Styled.of(`${timestamp(ts)} [${src}]`, colors.dim), text]);

/** Gives so many of a log's last lines, oldest first. */
type Tail = (count: number) => Promise<LogLine[]>;

/** The most that the API gives. */
export const MOST_LINES = 10_000;
const FIRST_TRY_LINES = 200;

/** The lines after `last`. Lines have no numbers, so it is looked for, at first only near the end. */
export async function linesAfter(
  last: LogLine | undefined,
  tail: Tail,
): Promise<{ lines: LogLine[]; skipped: boolean }> {
  const isLast = ({ ts, src, text }: LogLine) =>
    ts === last?.ts && src === last.src && text === last.text;
  let lines = await tail(FIRST_TRY_LINES);
  if (lines.length === FIRST_TRY_LINES && !lines.some(isLast)) lines = await tail(MOST_LINES);
  const known = lines.findLastIndex(isLast) + 1;
  return { lines: lines.slice(known), skipped: known === 0 && lines.length === MOST_LINES };
}
