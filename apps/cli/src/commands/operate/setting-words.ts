// A setting's name and value, as a person types them.
import {
  asSentence,
  checkInput,
  Settings,
  settingWarnings,
  type SettingKey as Key,
} from '@drover/fleet';
import { secondsIn } from '../../terminal/arguments';
import { Failure } from '../../terminal/command';
import { printStderr } from '../../terminal/output';

export function keyOf(word: string): Key {
  const key = word.toLowerCase().replaceAll('-', '_');
  if (Object.hasOwn(Settings.shape, key)) return key as Key;
  throw new Failure(
    'usage',
    `There is no setting "${word}". \`drover config\` lists them, and KEY=VALUE sets one.`,
  );
}

const WORDS = new Map(Object.entries({ null: null, none: null, true: true, false: false }));

/** The first reading of the text that the setting takes, so that an image may be called 2024. */
export function valueOf(key: Key, text: string): unknown {
  const schema = Settings.shape[key];
  const word = text.trim().toLowerCase();
  const number = /^-?\d*\.?\d+(e[+-]?\d+)?$/.test(word) ? Number(word) : undefined;
  const seconds = key.endsWith('_s') ? secondsIn(word) : undefined;
  const readings = [WORDS.get(word), number, seconds, text, word];
  const value = readings.find((reading) => schema.safeParse(reading).success);
  if (value !== undefined) return value;

  const isNumeric = [1, 1000].some((sample) => schema.safeParse(sample).success);
  const { problem } = checkInput(schema, isNumeric ? (number ?? seconds ?? text) : text);
  throw new Failure('usage', `${key} cannot be "${text}". ${asSentence(problem ?? '')}`);
}

export function warnOf(settings: Settings, changed: readonly Key[]): void {
  for (const { keys, text } of settingWarnings(settings, changed)) {
    printStderr(`warning: ${text} See ${keys.join(' and ')}.`);
  }
}
