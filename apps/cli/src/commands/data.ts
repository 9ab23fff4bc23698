import type { BackupCounts } from '@drover/bus';
import { currentEnv, databaseUrl, parseConfig, saveGenerated, type Config } from '@drover/config';
import { Command } from 'commander';
import { withProgress, type Progress } from '../terminal/progress';

// Each loads its libraries when it is run, so that its help need not wait for Nest and TypeORM.

const WHERE = '\nIt works on DROVER_NATS_URL, or else on the data folder.';

const command = (name: string, description: string) =>
  new Command(name).description(description).addHelpText('after', WHERE);

async function run(work: (config: Config, progress: Progress) => Promise<string[]>) {
  const config = parseConfig(currentEnv());
  const lines = await withProgress((progress) => work(config, progress));
  process.stdout.write(`${lines.join('\n')}\n`);
}

const inWords = ({ FLEET, THREAD, RUNS }: BackupCounts): string =>
  `events: ${FLEET}, thread entries: ${THREAD}, runs of the agent: ${RUNS}`;

export const backupCommand = (): Command =>
  command('backup', "Save the log, the thread and the agent's runs in one file")
    .argument('<file>', 'a new file, or an earlier backup of this log to replace')
    .action((path: string) => run((config, progress) => backup(config, path, progress)));

export async function backup(config: Config, path: string, progress: Progress): Promise<string[]> {
  const { prepareBackup } = await import('@drover/bus');
  const { withBus } = await import('@drover/runtime');
  const counts = await withBus(config, await prepareBackup(path, progress.show));
  return [`Saved ${path} (${inWords(counts)}).`];
}

export const restoreCommand = (): Command =>
  command('restore', 'Fill an empty Drover from a backup, frozen until you confirm')
    .argument('<file>', 'what `drover backup` wrote')
    .action((path: string) => run((config, progress) => restore(config, path, progress)));

export async function restore(config: Config, path: string, progress: Progress): Promise<string[]> {
  const { prepareRestore } = await import('@drover/bus');
  const { withBus } = await import('@drover/runtime');
  const checked = await prepareRestore(path, progress.show);
  const options = {
    replicas: config.DROVER_NATS_REPLICAS,
    onFleetId(id: string) {
      if (!config.DROVER_NATS_URL) saveGenerated(config, 'DROVER_FLEET_ID', id);
    },
  };
  await withBus(config, (bus) => checked.restore(bus, options), { needsDroverStopped: true });
  return [
    `Restored the backup of ${checked.createdAt} (${inWords(checked.counts)}).`,
    'The fleet is frozen and in `observe`: nothing is rented or destroyed.',
    'Start Drover, compare the fleet with your vast.ai account, then run `drover confirm`.',
  ];
}

export const rebuildCommand = (): Command =>
  command('rebuild', 'Empty the read model, and fold the whole log into it again').action(() =>
    run(rebuild),
  );

export async function rebuild(config: Config, progress: Progress): Promise<string[]> {
  const { locationOf, rebuildReadModel } = await import('@drover/read-model');
  const { withBus } = await import('@drover/runtime');
  const url = databaseUrl(config);
  return withBus(config, async (bus) => {
    const began = performance.now();
    const seq = await rebuildReadModel(bus, url, {
      onProgress: progress.show,
      onDamage: ({ reason }) =>
        progress.note(`warning: ${reason}. Unless that was confirmed, the fleet is now frozen.`),
    });
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    return [`Rebuilt the read model at ${locationOf(url)} up to event ${seq}, in ${seconds} s.`];
  });
}
