import type { Client } from '@drover/api';
import { DEFAULT_SETTINGS, Settings } from '@drover/fleet';
import type { Command } from 'commander';
import { command, type Result } from '../terminal/command';
import { colors, Styled, type Line } from '../terminal/output';
import { clipped, table } from '../terminal/table';
import { wishIn, type Key } from './config-words';
import { withApi } from './connect';

export const configCommand = (): Command =>
  command(
    'config',
    'Show the settings, or change some: all or none',
    'config',
    'config max_dph=5 target_proofs_hr=400 wait_slo_s=90m',
    'config set mode approve',
    'config get max_dph',
  )
    .usage('[options] [KEY=VALUE... | set KEY VALUE | get KEY]')
    .argument('[words...]')
    .action(withApi(config));

async function config(api: Client, words: string[]): Promise<Result> {
  const wish = wishIn(words);
  if ('set' in wish) {
    const settings = await api.configure(wish.set);
    const keys = Object.keys(wish.set) as Key[];
    return { json: settings, text: keys.map((key) => `${key} = ${String(settings[key])}`) };
  }
  const settings = await api.config();
  if (wish.get.length === 0) return { json: settings, text: overview(settings) };
  return {
    json: Object.fromEntries(wish.get.map((key) => [key, settings[key]])),
    text: wish.get.map((key) => String(settings[key])),
  };
}

function overview(settings: Settings): Line[] {
  const value = (key: Key) => {
    const text = clipped(String(settings[key])) ?? '';
    return settings[key] === DEFAULT_SETTINGS[key] ? text : Styled.of(text, colors.bold);
  };
  return table(Object.keys(Settings.shape) as Key[], [
    { title: 'key', cell: (key) => key },
    { title: 'value', cell: value },
    { title: 'meaning', cell: (key) => Settings.shape[key].description },
  ]);
}
