import type { Client } from '@drover/api';
import { plural } from '@drover/fleet';
import type { Command } from 'commander';
import { command, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';
import { timestamp, shortUuid } from '../../terminal/format';
import { tableOr } from '../../terminal/table';
import { REASON, wholeNumber, type ReasonOption } from '../../terminal/arguments';
import { withApi } from '../../client/connect';

export const banCommand = (): Command =>
  command(
    'ban',
    'Never rent a machine again, and destroy its workers. With no machine, list the bans',
    'ban 5209 --reason "ECC errors"',
    'ban',
  )
    .argument('[machine]', "the machine's id", wholeNumber)
    .option(...REASON)
    .option(...YES)
    .action(withApi(ban));

async function ban(
  api: Client,
  machine_id: number | undefined,
  options: YesOption & ReasonOption,
): Promise<Result> {
  if (machine_id === undefined) return list(api);
  const liveWorkers = options.yes ? [] : await workersOn(api, machine_id);
  if (liveWorkers.length > 0) {
    const workers = `${plural(liveWorkers.length, 'live worker')} (${liveWorkers.map(shortUuid).join(', ')})`;
    await confirm(options, () => `Ban machine ${machine_id}, and destroy its ${workers}?`);
  }
  const { ok, killed = [] } = await api.ban({ machine_id, reason: options.reason });
  return {
    json: { ok, killed },
    text: [`Banned machine ${machine_id}.`, ...killed.map((uuid) => `Killed ${uuid}.`)],
  };
}

async function workersOn(api: Client, machineId: number): Promise<string[]> {
  const { machines } = await api.machines();
  return machines.find(({ machine_id }) => machine_id === String(machineId))?.live ?? [];
}

async function list(api: Client): Promise<Result> {
  const bans = await api.badHosts();
  const text = tableOr('No machine is banned.', bans, [
    { title: 'machine', cell: ({ machine_id }) => machine_id },
    { title: 'since', cell: ({ added_at }) => timestamp(added_at) },
    { title: 'reason', cell: ({ reason }) => reason || null },
  ]);
  return { json: bans, text };
}

export const unbanCommand = (): Command =>
  command('unban', "Lift a machine's ban, and its cool-down after a failure", 'unban 5209')
    .argument('<machine>', "the machine's id")
    .action(
      withApi(async (api, id: string) => ({
        json: await api.unban({ id }),
        text: [`Machine ${id} may be rented.`],
      })),
    );
