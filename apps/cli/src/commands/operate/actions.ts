import type { ActionView, Client } from '@drover/api';
import { ActionStatus, usd } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { gpus, timestamp, shortUuid } from '../../terminal/format';
import { colors, printStderr, Styled } from '../../terminal/output';
import { tableOr } from '../../terminal/table';
import { wholeNumber, wholeNumbers } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

const ID = ['<id...>', "the actions' ids", wholeNumbers] as const;

export const actionsCommand = (): Command =>
  command(
    'actions',
    'List what the agent asked for, newest first, or approve or reject it',
    'actions --status pending',
    'actions approve 12',
  )
    .addOption(new Option('--status <status>', 'only these').choices(ActionStatus.options))
    .option('-n, --limit <count>', 'how many to list', wholeNumber, 20)
    .action(withApi(list))
    .addCommand(
      command(
        'approve',
        'Carry out pending actions in turn, if the money rules still allow them',
        'actions approve 12 13',
      )
        .argument(...ID)
        .option(...YES)
        .action(withApi(approve)),
    )
    .addCommand(
      command(
        'reject',
        'Turn down pending actions. They stay away for an hour',
        'actions reject 12',
      )
        .argument(...ID)
        .action(withApi(reject)),
    );

async function list(
  api: Client,
  { status, limit }: { status?: ActionStatus; limit: number },
): Promise<Result> {
  const json = await api.actions({ status, limit });
  const text = tableOr('No actions.', json.actions, [
    { title: 'id', cell: ({ id }) => id },
    { title: 'asked', cell: ({ created_at }) => timestamp(created_at) },
    {
      title: 'status',
      cell: (row) => Styled.of(row.status, row.status === 'pending' ? colors.yellow : String),
    },
    { title: 'action', cell: describeAction },
    { title: 'reason', cell: ({ reason, refusal }) => refusal?.message ?? reason },
  ]);
  return { json, text };
}

function describeAction(action: ActionView): string {
  const { kind, uuid, offer_id, machine_id, dph, bid } = action;
  if (kind === 'ban') return `ban machine ${machine_id ?? ''}`;
  const target = kind === 'launch' ? `offer ${offer_id ?? ''}` : shortUuid(uuid ?? '');
  const facts = [gpus(action), dph && `${usd(dph)}/h`, bid && `with a bid of $${bid}`]
    .filter(Boolean)
    .join(', ');
  return `${kind.replace('_', ' ')} ${target}${facts && ` (${facts})`}`;
}

async function approve(api: Client, ids: number[], options: YesOption): Promise<Result> {
  await confirm(options, async () => {
    const { actions } = await api.actions({ status: 'pending' });
    const described = ids.map((id) => {
      const pending = actions.find((action) => action.id === id);
      return `action ${id}${pending ? `: ${describeAction(pending)}` : ''}`;
    });
    return `Approve ${described.join(' and ')}?`;
  });
  return inTurn(ids, async (id) => {
    const receipt = await api.approve({ id });
    const { kind, status, uuid } = receipt;
    return { receipt, line: `Action ${id} is ${status}: ${kind}${uuid ? ` ${uuid}` : ''}.` };
  });
}

const reject = (api: Client, ids: number[]): Promise<Result> =>
  inTurn(ids, async (id) => {
    const receipt = await api.reject({ id });
    return { receipt, line: `Action ${id} is ${receipt.status}.` };
  });

interface Decided {
  receipt: unknown;
  line: string;
}

/** Stops at the first refusal, and says what was done before it. One id gives no array. */
async function inTurn(ids: number[], decide: (id: number) => Promise<Decided>): Promise<Result> {
  const done: Decided[] = [];
  for (const id of new Set(ids)) {
    try {
      done.push(await decide(id));
    } catch (error) {
      for (const { line } of done) printStderr(line);
      if (ids.length > 1) printStderr(`Stopped at action ${id}.`);
      throw error;
    }
  }
  const receipts = done.map(({ receipt }) => receipt);
  return { json: ids.length > 1 ? receipts : receipts[0], text: done.map(({ line }) => line) };
}
