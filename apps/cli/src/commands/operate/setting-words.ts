// A setting's name and value, as a person types them.
import { Settings, type SettingKey as Key } from '@drover/fleet';
import { secondsIn } from '../../terminal/arguments';
import { Failure } from '../../terminal/command';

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
  const [issue] =
    schema.safeParse(isNumeric ? (number ?? seconds ?? text) : text).error?.issues ?? [];
  throw new Failure('usage', `${key} cannot be "${text}". ${issue?.message ?? ''}`);
}
