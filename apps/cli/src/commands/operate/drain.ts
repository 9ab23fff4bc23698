import type { Client } from '@drover/api';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { describeUuid, findUuid } from '../../client/find-instance';
import { REASON, UUID, type ReasonOption } from '../../terminal/arguments';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';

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
