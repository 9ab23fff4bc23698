import type { Client } from '@drover/api';
import { Option, type Command } from 'commander';
import { withApi } from '../../client/connect';
import { findUuid } from '../../client/find-instance';
import { duration, REASON, UUID, type ReasonOption } from '../../terminal/arguments';
import { command, type Result } from '../../terminal/command';
import { timestamp } from '../../terminal/format';

interface HoldOptions extends ReasonOption {
  for?: number;
  release?: boolean;
}

export const holdCommand = (): Command =>
  command(
    'hold',
    "Suspend an instance's deadlines while you debug it",
    'hold 8103ab83 --for 2h',
    'hold 8103ab83 --release',
  )
    .argument(...UUID)
    .option('--for <time>', 'how long, up to 7d (default: 4h)', duration)
    .addOption(new Option('--release', 'end the hold').conflicts('for'))
    .option(...REASON)
    .action(withApi(hold));

async function hold(api: Client, prefix: string, options: HoldOptions): Promise<Result> {
  const target = { uuid: await findUuid(api, prefix), reason: options.reason };
  const { uuid } = target;
  if (options.release) {
    const released = await api.release(target);
    return { json: { ...released, uuid }, text: [`The deadlines of ${uuid} apply again.`] };
  }
  const held = await api.hold({ ...target, for_s: options.for });
  return {
    json: { ...held, uuid },
    text: [`${uuid} is held until ${timestamp(held.until)}, and bills meanwhile.`],
  };
}
