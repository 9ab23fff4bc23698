import { currentEnv, parseConfig } from '@drover/config';
import type { Command } from 'commander';
import { withProgress } from '../data/progress';
import { action, command, type Result } from '../terminal/command';
import { EXIT } from '../terminal/failure';
import { remark } from '../terminal/output';
import { table } from '../terminal/table';
import { sendAll, TABLES, type Send } from './batches';

export const importCommand = (): Command =>
  command(
    'import',
    "Take over vast-manager's instances, runner counter, bad hosts and host performance",
    'import /var/lib/vast-manager/state.db',
  )
    .argument('<state.db>', "vast-manager's database, which is only read")
    .option('--dry-run', 'show what an empty fleet would take, and write nothing anywhere')
    .action(action(run));

async function run(path: string, { dryRun = false }): Promise<Result> {
  // These bring Nest and TypeORM, which the help should not have to load.
  const { readVastManager } = await import('@drover/read-model');
  const { deliver } = await import('./deliver.js');
  const { rehearsal } = await import('./rehearse.js');

  const { found, added, live, clashes, state } = await readVastManager(path, async (state) => {
    const work = (send: Send) => withProgress((progress) => sendAll(state, send, progress));
    const tally = await (dryRun ? work(rehearsal()) : deliver(parseConfig(currentEnv()), work));
    return { ...tally, state };
  });
  const { last_runner_id, left_out } = state;
  const remarks = [...state.remarks, ...clashes];

  for (const text of remarks) remark(`note: ${text}.`);
  for (const text of left_out) remark(`left out: ${text}.`);
  if (left_out.length > 0) {
    const imported = dryRun ? 'can be imported' : 'was imported';
    remark(`drover: Not all of ${path} ${imported}. Mend those rows in a copy, and import that.`);
    process.exitCode = EXIT.failed;
  }
  return {
    json: { found, added, last_runner_id, remarks, left_out, dry_run: dryRun },
    text: [
      ...table(TABLES, [
        { title: 'table', cell: (name) => name },
        { title: 'added', cell: (name) => added[name], right: true },
        { title: 'known already', cell: (name) => found[name] - added[name], right: true },
      ]),
      '',
      `Runner ids up to ${last_runner_id} are taken.`,
      ...(live > 0 && added.instances > 0
        ? [
            `Live workers: ${live}. One that restarts must register again, which needs --legacy-listen.`,
          ]
        : []),
      ...(dryRun ? ['This was a dry run into an empty fleet. Nothing was written.'] : []),
    ],
  };
}
