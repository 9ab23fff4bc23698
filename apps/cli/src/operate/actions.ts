import type { ActionView, Client } from '@drover/api';
import { ActionStatus } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { command, type Result } from '../terminal/command';
import { confirm, YES, type YesOption } from '../terminal/confirm';
import { dollars, gpus, moment, short } from '../terminal/format';
import { colors, Styled } from '../terminal/output';
import { tableOr } from '../terminal/table';
import { whole } from './arguments';
import { withApi } from './connect';

const ID = ['<id>', "the action's id", whole] as const;

export const actionsCommand = (): Command =>
  command(
    'actions',
    'List what the agent asked for, newest first, or approve or reject it',
    'actions --status pending',
    'actions approve 12',
  )
    .addOption(new Option('--status <status>', 'only these').choices(ActionStatus.options))
    .option('-n, --limit <count>', 'how many to list', whole, 20)
    .action(withApi(list))
    .addCommand(
      command(
        'approve',
        'Carry out a pending action, if the money rules still allow it',
        'actions approve 12',
      )
        .argument(...ID)
        .option(...YES)
        .action(withApi(approve)),
    )
    .addCommand(
      command(
        'reject',
        'Turn down a pending action. It stays away for an hour',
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
    { title: 'asked', cell: ({ created_at }) => moment(created_at) },
    {
      title: 'status',
      cell: (row) => Styled.of(row.status, row.status === 'pending' ? colors.yellow : String),
    },
    { title: 'action', cell: deedOf },
    { title: 'reason', cell: ({ reason, refusal }) => refusal?.message ?? reason },
  ]);
  return { json, text };
}

function deedOf(action: ActionView): string {
  const { kind, uuid, offer_id, machine_id, dph } = action;
  if (kind === 'ban') return `ban machine ${machine_id ?? ''}`;
  const target = kind === 'launch' ? `offer ${offer_id ?? ''}` : short(uuid ?? '');
  const facts = [gpus(action), dph && `${dollars(dph)}/h`].filter(Boolean).join(', ');
  return `${kind.replace('_', ' ')} ${target}${facts && ` (${facts})`}`;
}

async function approve(api: Client, id: number, options: YesOption): Promise<Result> {
  await confirm(options, async () => {
    const { actions } = await api.actions({ status: 'pending' });
    const pending = actions.find((action) => action.id === id);
    return `Approve action ${id}${pending ? `: ${deedOf(pending)}` : ''}?`;
  });
  const receipt = await api.approve({ id });
  const { kind, status, uuid } = receipt;
  return { json: receipt, text: [`Action ${id} is ${status}: ${kind}${uuid ? ` ${uuid}` : ''}.`] };
}

async function reject(api: Client, id: number): Promise<Result> {
  const receipt = await api.reject({ id });
  return { json: receipt, text: [`Action ${id} is ${receipt.status}.`] };
}
