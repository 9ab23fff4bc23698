import type { Client } from '@drover/api';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { findUuid } from '../../client/find-instance';
import { positiveNumber, REASON, UUID, type ReasonOption } from '../../terminal/arguments';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { shortUuid } from '../../terminal/format';

type Options = ReasonOption & YesOption;

export const bidCommand = (): Command =>
  command('bid', "Change an instance's bid, within the budget", 'bid 8103ab83 0.31')
    .argument(...UUID)
    .argument('<bid>', 'dollars an hour for its GPUs', positiveNumber)
    .option(...REASON)
    .option(...YES)
    .action(withApi(change));

async function change(api: Client, name: string, bid: number, options: Options): Promise<Result> {
  const uuid = await findUuid(api, name);
  await confirm(options, () => `Bid $${bid} an hour for the GPUs of ${shortUuid(uuid)}?`);
  const changed = await api.bid({ uuid, bid, reason: options.reason });
  return {
    json: { ...changed, uuid, bid },
    text: [`Bidding $${bid} an hour for ${uuid}. An alert follows if vast.ai refuses that.`],
  };
}
