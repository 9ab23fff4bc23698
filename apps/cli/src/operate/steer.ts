import type { Client } from '@drover/api';
import { Option, type Command } from 'commander';
import { command, type Result } from '../terminal/command';
import { confirm, YES, type YesOption } from '../terminal/confirm';
import { moment } from '../terminal/format';
import { duration, REASON, UUID, type ReasonOption } from './arguments';
import { withApi } from './connect';
import { describeUuid, findUuid } from './find-instance';

interface DrainOptions extends YesOption, ReasonOption {
  takeBack?: boolean;
}

export const drainCommand = (): Command =>
  command(
    'drain',
    'Let a worker finish its proofs, then destroy it',
    'drain 8103ab83',
    'drain 8103ab83 --take-back',
  )
    .argument(...UUID)
    .option('--take-back', 'put a draining or suspended worker back to work')
    .option(...REASON)
    .option(...YES)
    .action(withApi(drain));

async function drain(api: Client, prefix: string, options: DrainOptions): Promise<Result> {
  const target = { uuid: await findUuid(api, prefix), reason: options.reason };
  const { uuid } = target;
  if (options.takeBack) {
    return { json: { ...(await api.takeBack(target)), uuid }, text: [`${uuid} is back at work.`] };
  }
  await confirm(options, async () => `Destroy ${await describeUuid(api, uuid)} once it is idle?`);
  return { json: { ...(await api.drain(target)), uuid }, text: [`Draining ${uuid}.`] };
}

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
    text: [`${uuid} is held until ${moment(held.until)}, and bills meanwhile.`],
  };
}
