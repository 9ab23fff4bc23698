import type { Client, RolloutView } from '@drover/api';
import { plural } from '@drover/fleet';
import { Option, type Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage, outageReporter, withApi } from '../../client/connect';
import { command, EXIT, type JsonOption, type Result } from '../../terminal/command';
import { shortUuid } from '../../terminal/format';
import { printStderr, type Line } from '../../terminal/output';
import { table } from '../../terminal/table';

interface Options extends JsonOption {
  status?: boolean;
  watch?: boolean;
  cancel?: boolean;
}

const WATCH_EVERY_MS = 1000;

export const rolloutCommand = (): Command =>
  command(
    'rollout',
    'Replace the workers that were launched with other settings, one at a time',
    'rollout --watch',
    'rollout --status',
    'rollout --cancel',
  )
    .option('--status', 'start none: show the latest, and which workers are outdated')
    .option('-w, --watch', 'print each step until it ends, and exit with 1 unless it is done')
    .addOption(new Option('--cancel', 'replace no more').conflicts(['status', 'watch']))
    .action(withApi(rollout));

async function rollout(api: Client, { status, watch, cancel }: Options): Promise<Result> {
  let view: RolloutView = await (cancel
    ? api.cancelRollout()
    : status
      ? api.rollout()
      : api.startRollout());
  if (watch) view = await untilItEnds(api, view);
  if (watch && view.status !== 'done') process.exitCode = EXIT.failed;
  return { json: view, text: [lineOf(view), ...outdatedTable(view)] };
}

/** A roll-out outlasts a restart of Drover, and so does this. */
async function untilItEnds(api: Client, first: RolloutView): Promise<RolloutView> {
  const report = outageReporter();
  let [view, shown] = [first, ''];
  while (view.status === 'running') {
    if (lineOf(view) !== shown) printStderr((shown = lineOf(view)));
    await sleep(WATCH_EVERY_MS);
    const next = await api.rollout().catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    report(next !== undefined);
    view = next ?? view;
  }
  return view;
}

function lineOf({ id, status, reason, replaced }: RolloutView): string {
  if (id === null) return 'There has been no roll-out.';
  const progress = status === 'done' ? '' : ` with ${plural(replaced, 'worker')} replaced`;
  return `Roll-out ${id} is ${status}${progress}: ${(reason ?? '').replace(/\.$/, '')}.`;
}

const outdatedTable = ({ outdated }: RolloutView): Line[] =>
  outdated.length === 0
    ? []
    : table(outdated, [
        { title: 'outdated', cell: ({ uuid }) => shortUuid(uuid) },
        { title: 'launched with another', cell: ({ settings }) => settings.join(', ') },
      ]);
