import type { Client } from '@drover/api';
import { DEFAULT_SETTINGS, Settings, type SettingsPatch } from '@drover/fleet';
import type { Command } from 'commander';
import { withApi } from '../../client/connect';
import { command, Failure, type Result } from '../../terminal/command';
import { colors, Styled, type Line } from '../../terminal/output';
import { truncated, table } from '../../terminal/table';
import { applyCommand, exportCommand } from './config-file';
import { keyOf, valueOf, warnOf } from './setting-words';

export const configCommand = (): Command =>
  command(
    'config',
    'Show the settings, or change some: all or none',
    'config',
    'config max_dph=5 target_proofs_hr=400 wait_slo_s=90m',
    'config set mode approve',
    'config get max_dph',
    'config export > drover.yaml',
    'config apply drover.yaml --dry-run',
  )
    .usage('[options] [KEY=VALUE... | set KEY VALUE | get KEY | export | apply FILE]')
    .argument('[words...]')
    .action(withApi(config))
    .addCommand(exportCommand())
    .addCommand(applyCommand());

async function config(api: Client, words: string[]): Promise<Result> {
  const request = parseRequest(words);
  if ('set' in request) {
    const settings = await api.configure(request.set);
    const keys = Object.keys(request.set) as Key[];
    warnOf(settings, keys);
    return { json: settings, text: keys.map((key) => `${key} = ${String(settings[key])}`) };
  }
  const settings = await api.config();
  if (request.get.length === 0) return { json: settings, text: overview(settings) };
  return {
    json: Object.fromEntries(request.get.map((key) => [key, settings[key]])),
    text: request.get.map((key) => String(settings[key])),
  };
}

function overview(settings: Settings): Line[] {
  const value = (key: Key) => {
    const text = truncated(String(settings[key])) ?? '';
    return settings[key] === DEFAULT_SETTINGS[key] ? text : Styled.of(text, colors.bold);
  };
  return table(Object.keys(Settings.shape) as Key[], [
    { title: 'key', cell: (key) => key },
    { title: 'value', cell: value },
    { title: 'meaning', cell: (key) => Settings.shape[key].description },
  ]);
}

type Key = keyof Settings;

/** What the words after `drover config` ask for. */
type ConfigRequest = { get: Key[] } | { set: SettingsPatch };

export function parseRequest(words: string[]): ConfigRequest {
  const [verb] = words;
  const rest = verb === 'get' || verb === 'set' || verb === 'show' ? words.slice(1) : words;
  const sets = verb === 'set' || (rest === words && rest.some((word) => word.includes('=')));
  if (!sets) return { get: rest.map(keyOf) };

  const patch = new Map<Key, unknown>();
  const queue = [...rest];
  do {
    const [name = '', ...value] = (queue.shift() ?? '').split('=');
    const text = value.length > 0 ? value.join('=') : verb === 'set' ? queue.shift() : undefined;
    if (text === undefined) {
      throw new Failure(
        'usage',
        `"${name}" has no value. Write KEY=VALUE, in quotes if it holds a space.`,
      );
    }
    const key = keyOf(name);
    patch.set(key, valueOf(key, text));
  } while (queue.length > 0);
  return { set: Object.fromEntries(patch) };
}
