import { Settings, type SettingsPatch } from '@drover/fleet';
import { Failure } from '../terminal/failure';
import { secondsIn } from './arguments';

export type Key = keyof Settings;

/** What the words after `drover config` ask for. */
export type Wish = { get: Key[] } | { set: SettingsPatch };

export function wishIn(words: string[]): Wish {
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

function keyOf(word: string): Key {
  const key = word.replaceAll('-', '_');
  if (Object.hasOwn(Settings.shape, key)) return key as Key;
  throw new Failure(
    'usage',
    `There is no setting "${word}". \`drover config\` lists them, and KEY=VALUE sets one.`,
  );
}

const WORDS = new Map(Object.entries({ null: null, none: null, true: true, false: false }));

/** The first reading of the text that the setting takes, so that an image may be called 2024. */
function valueOf(key: Key, text: string): unknown {
  const schema = Settings.shape[key];
  const number = /^-?\d*\.?\d+$/.test(text) ? Number(text) : undefined;
  const seconds = key.endsWith('_s') ? secondsIn(text) : undefined;
  const readings = [WORDS.get(text), number, seconds, text];
  const value = readings.find((reading) => schema.safeParse(reading).success);
  if (value !== undefined) return value;

  const isNumeric = [1, 1000].some((sample) => schema.safeParse(sample).success);
  const [issue] =
    schema.safeParse(isNumeric ? (number ?? seconds ?? text) : text).error?.issues ?? [];
  throw new Failure('usage', `${key} cannot be "${text}". ${issue?.message ?? ''}`);
}
