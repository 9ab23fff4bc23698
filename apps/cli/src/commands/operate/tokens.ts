import type { Client } from '@drover/api';
import { Role } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { withApi } from '../../client/connect';
import { command, type Result } from '../../terminal/command';
import { timestamp } from '../../terminal/format';
import { printStderr } from '../../terminal/output';
import { tableOr } from '../../terminal/table';

const CREATE = 'tokens create night-shift --role operator';
const REVOKE = 'tokens revoke night-shift';

export const tokensCommand = (): Command =>
  command('tokens', 'List, make or revoke named tokens', 'tokens', CREATE, REVOKE)
    .action(withApi(list))
    .addCommand(
      command('create', 'Make a token, and print it this once', CREATE)
        .alias('add')
        .argument('<name>', 'whose it is: events and the thread show it')
        .addOption(
          new Option('--role <role>', 'what it may do').choices(Role.options).default('viewer'),
        )
        .action(withApi(create)),
    )
    .addCommand(
      command('revoke', 'End a token at once, with its open streams', REVOKE)
        .argument('<name>')
        .action(withApi(revoke)),
    );

async function list(api: Client): Promise<Result> {
  const json = await api.tokens();
  const text = tableOr('No named tokens.', json.tokens, [
    { title: 'name', cell: ({ name }) => name },
    { title: 'role', cell: ({ role }) => role },
    { title: 'made', cell: ({ created_at }) => timestamp(created_at) },
    { title: 'by', cell: ({ created_by }) => created_by },
  ]);
  return { json, text };
}

async function create(api: Client, name: string, { role }: { role: Role }): Promise<Result> {
  const json = await api.createToken({ name, role });
  printStderr(
    `Made the ${role} token "${name}". It is not shown again. Commands read it from DROVER_API_TOKEN.`,
  );
  return { json, text: [json.token] };
}

const revoke = async (api: Client, name: string): Promise<Result> => ({
  json: await api.revokeToken({ name }),
  text: [`The token "${name}" no longer works.`],
});
