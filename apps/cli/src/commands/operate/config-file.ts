import { ApiError, type Client } from '@drover/api';
import {
  changeProblem,
  plural,
  type SettingKey,
  type Settings,
  type SettingsPatch,
} from '@drover/fleet';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { command, Failure, type JsonOption, type Result } from '../../terminal/command';
import type { Line } from '../../terminal/output';
import { warnOf } from './setting-words';

/** YAML takes a while to load, and every other command does without it. */
const settingsFile = () => import('./settings-file.js');

export const exportCommand = (): Command =>
  command(
    'export',
    'Print every setting as YAML, for `config apply`',
    'config export > drover.yaml',
  ).action(
    withApi(async (api, _: JsonOption, self: Command) => {
      const settings = await api.config();
      if (self.optsWithGlobals<JsonOption>().json) return { json: settings, text: [] };
      // A start command's tabs must come out as they went in.
      process.stdout.write((await settingsFile()).settingsText(settings));
      return undefined;
    }),
  );

export const applyCommand = (): Command =>
  command(
    'apply',
    'Change the settings that a YAML or JSON file gives: all or none',
    'config apply drover.yaml --dry-run',
  )
    .argument('<file>', 'the file, or - for standard input')
    .option('--dry-run', 'change nothing: show the difference, and what the planner would then do')
    .action(withApi(apply));

async function apply(api: Client, file: string, { dryRun }: { dryRun?: boolean }): Promise<Result> {
  const wanted = await (await settingsFile()).readSettings(file);
  const present = await api.config();
  // A dry run must refuse what the real one would.
  const problem = changeProblem(present, wanted);
  if (problem) throw new Failure('usage', `${problem}. Nothing was changed.`);
  const keys = (Object.keys(wanted) as SettingKey[]).filter((key) => wanted[key] !== present[key]);
  const changes = Object.fromEntries(
    keys.map((key) => [key, { from: present[key], to: wanted[key] }]),
  );
  const difference = keys.map((key) => `${key}: ${shown(present[key])} → ${shown(wanted[key])}`);
  const count = plural(keys.length, 'setting');
  warnOf({ ...present, ...wanted }, keys);
  if (!dryRun) {
    await api.configure(wanted);
    const outcome = keys.length > 0 ? `Changed ${count}.` : 'Nothing differs.';
    return { json: { changes, applied: true }, text: [...difference, outcome] };
  }
  const { plan, text } = await planFor(api, wanted, { ...present, ...wanted });
  const outcome = keys.length > 0 ? `${count} would change.` : 'Nothing differs.';
  return { json: { changes, applied: false, plan }, text: [...difference, outcome, '', ...text] };
}

const shown = (value: unknown): string =>
  typeof value === 'string' && /^[\w./:,@-]+$/.test(value) ? value : JSON.stringify(value);

const WHO_ACTS = {
  observe: 'In observe, that is only recorded.',
  approve: 'In approve, that waits for you.',
  auto: 'In auto, that is carried out.',
};

/** The difference is worth showing even while the agent is away. */
async function planFor(api: Client, wanted: SettingsPatch, { mode }: Settings) {
  try {
    const plan = await api.plan(wanted);
    const steps =
      plan.steps.length > 0 ? [...plan.steps.map((step) => `  ${step}`), WHO_ACTS[mode]] : [];
    return { plan, text: [`The planner would then say: ${plan.explanation}`, ...steps] as Line[] };
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 503) throw error;
    return { plan: null, text: [`What the planner would do is unknown. ${error.message}`] };
  }
}
