import { Bus, type ThreadEntry } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { inBackground, type LogSink } from '@drover/runtime';
import colors from 'picocolors';
import { inert } from '../terminal/inert';
import type { Lifetime } from './lifetime';

const clock = (time: string): string => colors.dim(time.slice(11, 19));

export const say = (...lines: string[]): void => void process.stdout.write(`${lines.join('\n')}\n`);

export const warn = (message: string): void =>
  void process.stderr.write(`${colors.yellow('warning:')} ${inert(message)}\n`);

/** A person at a terminal wants the thread and the trouble. The rest is in the dashboard's log. */
export const troubleToStderr =
  ({ DROVER_LOG_LEVEL }: Config): LogSink =>
  ({ time, level, service, msg }) => {
    if (level === 'info' && DROVER_LOG_LEVEL !== 'debug') return;
    const paint = level === 'error' ? colors.red : colors.yellow;
    process.stderr.write(`${clock(time)} ${paint(`${level} (${service})`)} ${inert(msg)}\n`);
  };

/** Prints each entry that the thread gains from now on: every transition and every decision. */
export async function narrateThread(config: Config, lifetime: Lifetime): Promise<void> {
  const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
  const after = await bus.thread.head();
  const narration = inBackground(async (signal) => {
    for await (const entries of bus.thread.follow({ after, signal })) {
      say(...entries.map(({ value }) => `${clock(value.time)} ${styled(value)}`));
    }
  });
  lifetime.defer(async () => {
    await narration.stop();
    await bus.close();
  });
}

function styled({ role, text, event }: ThreadEntry): string {
  if (role !== 'system') return colors.cyan(`[${role}] ${inert(text)}`);
  switch (event?.type) {
    case 'drover.instance.running':
      return colors.green(inert(text));
    case 'drover.instance.killed':
    case 'drover.alert.raised':
      return colors.red(inert(text));
    default:
      return inert(text);
  }
}
