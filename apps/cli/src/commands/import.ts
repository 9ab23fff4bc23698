import { currentEnv, parseConfig } from '@drover/config';
import type { SendBatch } from '@drover/read-model';
import type { LogSink } from '@drover/runtime';
import type { Command } from 'commander';
import { action, command, EXIT, type Result } from '../terminal/command';
import { printStderr } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { table } from '../terminal/table';
import { SERVICES } from './run/services';

/** A controller that died holds its lease for a few seconds more. */
const TAKEOVER_WAIT_MS = 30_000;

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
  // The libraries bring Nest and TypeORM, which the help should not have to load.
  const { dryRunSender, importState, readVastManager } = await import('@drover/read-model');
  const { found, added, live, clashes, state } = await readVastManager(path, async (state) => {
    const work = (send: SendBatch) => withProgress(({ show }) => importState(state, send, show));
    return { ...(await (dryRun ? work(dryRunSender()) : withController(work))), state };
  });
  const { last_runner_id, left_out } = state;
  const remarks = [...state.remarks, ...clashes];

  for (const text of remarks) printStderr(`note: ${text}.`);
  for (const text of left_out) printStderr(`left out: ${text}.`);
  if (left_out.length > 0) {
    const imported = dryRun ? 'can be imported' : 'was imported';
    printStderr(
      `drover: Not all of ${path} ${imported}. Mend those rows in a copy, and import that.`,
    );
    process.exitCode = EXIT.failed;
  }
  return {
    json: { found, added, last_runner_id, remarks, left_out, dry_run: dryRun },
    text: [
      ...table(Object.keys(found) as (keyof typeof found)[], [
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

/** Sends to the running controller, or runs one for the time if there is none. */
async function withController<T>(work: (send: SendBatch) => Promise<T>): Promise<T> {
  const { nullIfUnavailable } = await import('@drover/bus');
  const { runService, withBus } = await import('@drover/runtime');
  return withBus(parseConfig(currentEnv()), async (bus, config) => {
    const send: SendBatch = async (batch) => {
      const outcome = await bus.commands.send('operator.import', batch, {
        waitMs: TAKEOVER_WAIT_MS,
      });
      if (!outcome.ok) throw new Error(`The import stopped: ${outcome.refusal.message}`);
      return outcome.reply;
    };
    const probe = bus.commands.send('operator.import', {}, { waitMs: 0 });
    if (await probe.catch(nullIfUnavailable)) return work(send);

    const controller = await runService(await SERVICES.controller(), {
      config,
      logSink: errorsOnly,
    });
    const sending = work(send);
    return Promise.race([sending, controller.ended.then(() => sending)]).finally(() =>
      controller.stop(),
    );
  });
}

const errorsOnly: LogSink = ({ level, msg }) => {
  if (level === 'error') printStderr(`error: ${msg}`);
};
