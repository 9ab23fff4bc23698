import { currentEnv, parseConfig, type Config } from '@drover/config';
import { Command } from 'commander';
import { withProgress, type Progress } from './progress';

const WHERE = '\nIt works on DROVER_NATS_URL, or else on the data folder.';

const command = (name: string, description: string) =>
  new Command(name).description(description).addHelpText('after', WHERE);

async function run(work: (config: Config, progress: Progress) => Promise<string[]>) {
  const config = parseConfig(currentEnv());
  const lines = await withProgress((progress) => work(config, progress));
  process.stdout.write(`${lines.join('\n')}\n`);
}

// Each loads its work when it is run, so that the help need not wait for NATS and TypeORM.

export const backupCommand = (): Command =>
  command('backup', "Save the log, the thread and the agent's runs in one file")
    .argument('<file>', 'a new file, or an earlier backup of this log to replace')
    .action(async (path: string) => {
      const { backup } = await import('./backup.js');
      await run((config, progress) => backup(config, path, progress));
    });

export const restoreCommand = (): Command =>
  command('restore', 'Fill an empty Drover from a backup, frozen until you confirm')
    .argument('<file>', 'what `drover backup` wrote')
    .action(async (path: string) => {
      const { restore } = await import('./restore.js');
      await run((config, progress) => restore(config, path, progress));
    });

export const rebuildCommand = (): Command =>
  command('rebuild', 'Empty the read model, and fold the whole log into it again').action(
    async () => run((await import('./rebuild.js')).rebuild),
  );
