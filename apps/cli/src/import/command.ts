import { currentEnv, parseConfig } from '@drover/config';
import type { Command } from 'commander';
import { action, command, type Result } from '../terminal/command';
import { EXIT } from '../terminal/failure';
import { remark } from '../terminal/output';
import { table } from '../terminal/table';

export const importCommand = (): Command =>
  command(
    'import',
    "Take over vast-manager's instances, runner counter, bad hosts and host performance",
    'import /var/lib/vast-manager/state.db',
  )
    .argument('<state.db>', "vast-manager's database, which is only read")
    .action(action(run));

async function run(path: string): Promise<Result> {
  const config = parseConfig(currentEnv());
  // These bring Nest and TypeORM, which the help should not have to load.
  const { readVastManager } = await import('@drover/read-model');
  const { deliver } = await import('./deliver.js');

  const state = await readVastManager(path);
  const { remarks: clashes, ...added } = await deliver(state, config);
  const { instances, machines, last_runner_id, left_out } = state;
  const remarks = [...state.remarks, ...clashes];
  const found = {
    instances: instances.length,
    bad_hosts: machines.filter(({ ban }) => ban).length,
    host_perf: machines.flatMap(({ results }) => results).length,
  };

  remark(
    ...remarks.map((text) => `note: ${text}.`),
    ...left_out.map((text) => `left out: ${text}.`),
  );
  if (left_out.length > 0) {
    remark(`drover: Not all of ${path} was imported. Mend those rows in a copy, and import that.`);
    process.exitCode = EXIT.failed;
  }
  const live = instances.filter(({ state }) => state !== 'killed').length;
  return {
    json: { found, added, last_runner_id, remarks, left_out },
    text: [
      ...table(['instances', 'bad_hosts', 'host_perf'] as const, [
        { title: 'table', cell: (name) => name },
        { title: 'added', cell: (name) => added[name], right: true },
        { title: 'known already', cell: (name) => found[name] - added[name], right: true },
      ]),
      '',
      `Runner ids up to ${last_runner_id} are taken.`,
      ...(live > 0 && added.instances > 0
        ? [`Live workers: ${live}. They have no token, so run Drover with --legacy-workers.`]
        : []),
    ],
  };
}
