import { Bus, type ThreadEntry } from '@drover/bus';
import { required, type Config } from '@drover/config';
import {
  inBackground,
  keepHeapSmall,
  startAllServices,
  type LocalDrover,
  type LogSink,
  type Shutdown,
} from '@drover/runtime';
import colors from 'picocolors';
import { escapeLines, escapeText } from '../../terminal/escape';
import { SERVICES } from './services';

const clock = (time: string): string => colors.dim(time.slice(11, 19));

export const printLines = (...lines: string[]): void =>
  void process.stdout.write(`${lines.join('\n')}\n`);

const warn = (message: string): void =>
  void process.stderr.write(`${colors.yellow('warning:')} ${escapeText(message)}\n`);

/** A person at a terminal wants the thread and the problems. The rest is in the dashboard's log. */
const problemsToStderr =
  ({ DROVER_LOG_LEVEL }: Config): LogSink =>
  ({ time, level, service, msg }) => {
    if (level === 'info' && DROVER_LOG_LEVEL !== 'debug') return;
    const color = level === 'error' ? colors.red : colors.yellow;
    process.stderr.write(`${clock(time)} ${color(`${level} (${service})`)} ${escapeText(msg)}\n`);
  };

/** Runs every service in this process, and prints their problems. */
export function startDrover(config: Config, shutdown: Shutdown) {
  keepHeapSmall();
  const logSink = problemsToStderr(config);
  return startAllServices(config, SERVICES, { shutdown, logSink, onWarning: warn });
}

/** Prints each entry that the thread gains from now on: every transition and every decision. */
export async function printThread(config: Config, shutdown: Shutdown): Promise<void> {
  const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
  const after = await bus.thread.head();
  const printing = inBackground(async (signal) => {
    for await (const entries of bus.thread.follow({ after, signal })) {
      printLines(...entries.map(({ value }) => `${clock(value.time)} ${styled(value)}`));
    }
  });
  shutdown.defer(async () => {
    await printing.stop();
    await bus.close();
  });
}

function styled({ role, text, event }: ThreadEntry): string {
  // Indented, so that no line of a message can pass for an entry.
  if (role !== 'system') return colors.cyan(`[${role}] ${escapeLines(text).join('\n    ')}`);
  switch (event?.type) {
    case 'drover.instance.running':
      return colors.green(escapeText(text));
    case 'drover.instance.killed':
    case 'drover.alert.raised':
      return colors.red(escapeText(text));
    default:
      return escapeText(text);
  }
}

/** A token from the environment is the user's own secret, and is never shown. */
export const signInLink = ({ operatorsUrl, adminToken }: LocalDrover, given: Config): string =>
  given.DROVER_ADMIN_TOKEN
    ? `${operatorsUrl} (sign in with DROVER_ADMIN_TOKEN)`
    : `${operatorsUrl}/#token=${encodeURIComponent(adminToken)}`;
