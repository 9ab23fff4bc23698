import type { Client } from '@drover/api';
import { plural, usd } from '@drover/fleet';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { describeUuid, findUuid } from '../../client/find-instance';
import { REASON, rentalId, type ReasonOption } from '../../terminal/arguments';
import { command, Failure, type Result } from '../../terminal/command';
import { confirm, YES, type YesOption } from '../../terminal/confirm';

interface Options extends YesOption, ReasonOption {
  all?: boolean;
  vastId?: number;
  force?: boolean;
}

export const killCommand = (): Command =>
  command(
    'kill',
    'Destroy instances at once, with the proofs that they are working on',
    'kill 8103ab83 --reason "stuck in its benchmark"',
    'kill --all',
  )
    .argument('[uuid...]', "uuids or their starts, labels, or rentals' ids")
    .option('--all', 'every instance. The mode becomes observe, so that none is replaced')
    .option('--vast-id <id>', "name the instance by vast.ai's id", rentalId)
    .option('--force', "with --vast-id: even a rental that is not this fleet's")
    .option(...REASON)
    .option(...YES)
    .action(withApi(kill));

async function kill(api: Client, prefixes: string[], options: Options): Promise<Result> {
  const { all, vastId } = options;
  if ([prefixes.length > 0, all, vastId !== undefined].filter(Boolean).length !== 1) {
    throw new Failure('usage', 'Say what to kill: uuids, or --all, or --vast-id.');
  }
  const killed = all
    ? await killAll(api, options)
    : await (vastId === undefined
        ? killNamed(api, prefixes, options)
        : killRental(api, vastId, options));
  return {
    json: { ok: true, killed },
    text: [
      ...(killed.length > 0
        ? killed.map((uuid) => `Killed ${uuid}.`)
        : ['Nothing was left to kill.']),
      ...(all ? ['The mode is now observe.'] : []),
    ],
  };
}

async function killAll(api: Client, options: Options): Promise<string[]> {
  await confirm(options, async () => {
    const { instances } = await api.roster();
    const total_dph = instances.reduce((total, one) => total + (one.billing ? one.dph : 0), 0);
    const live = plural(instances.filter(({ state }) => state !== 'killed').length, 'instance');
    return `Destroy the whole fleet (${live}, ${usd(total_dph)}/h) and set the mode to observe?`;
  });
  return (await api.killAll({ reason: options.reason })).killed;
}

async function killRental(api: Client, vast_id: number, options: Options): Promise<string[]> {
  const { force, reason } = options;
  await confirm(
    options,
    () => `Destroy rental ${vast_id}${force ? ", even if it is not this fleet's" : ''}?`,
  );
  return (await api.kill({ vast_id, force, reason })).killed;
}

async function killNamed(api: Client, prefixes: string[], options: Options): Promise<string[]> {
  // A typing error in any of them stops the command before it has destroyed the others.
  const uuids = new Set(await Promise.all(prefixes.map((prefix) => findUuid(api, prefix))));
  await confirm(options, async () => {
    const targets = await Promise.all([...uuids].map((uuid) => describeUuid(api, uuid)));
    return `Destroy ${targets.join(' and ')}?`;
  });
  const killed: string[] = [];
  for (const uuid of uuids)
    killed.push(...(await api.kill({ uuid, reason: options.reason })).killed);
  return killed;
}
