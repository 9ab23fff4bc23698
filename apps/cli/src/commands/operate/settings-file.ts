// The settings as a file: YAML, which JSON is too, with the values that `drover config` takes.
import {
  asSentence,
  SETTING_KEYS,
  Settings,
  type SettingKey,
  type SettingsPatch,
} from '@drover/fleet';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { decode } from 'whatwg-encoding';
import { isMap, isScalar, LineCounter, parseDocument, stringify, type Pair } from 'yaml';
import { Failure } from '../../terminal/command';
import { keyOf, valueOf } from './setting-words';

/** Many times the longest settings that there can be. */
const MOST_BYTES = 100_000;

/** Without quotes, an image called none would be read back as no image. */
const AS_WRITTEN = {
  lineWidth: 0,
  defaultStringType: 'QUOTE_SINGLE',
  defaultKeyType: 'PLAIN',
} as const;

export const settingsText = (settings: Settings): string =>
  SETTING_KEYS.map(
    (key) =>
      `# ${Settings.shape[key].description ?? ''}\n${stringify({ [key]: settings[key] }, AS_WRITTEN)}`,
  ).join('\n');

export async function readSettings(file: string): Promise<SettingsPatch> {
  const source = file === '-' ? process.stdin : createReadStream(file, { end: MOST_BYTES });
  const bytes = await buffer(source).catch((error: unknown) => {
    throw new Failure('usage', `${file} cannot be read: ${(error as Error).message}`);
  });
  if (bytes.length > MOST_BYTES)
    throw new Failure(
      'usage',
      `${file} is over ${MOST_BYTES / 1000} kB, so it is no file of settings.`,
    );
  try {
    return parseSettings(decode(bytes, 'UTF-8'));
  } catch (error) {
    throw new Failure('usage', `${file}, ${(error as Error).message} Nothing was changed.`);
  }
}

/** `key = value`, as on the command line, and with a tab or no space after a colon. */
const ASSIGNMENT = /^([\w-]+)[ \t]*[=:\t][ \t]*/gm;
/** A first line of plain words that names no setting. */
const TITLE = new RegExp(
  `^(\\s*)(?!.*\\b(${SETTING_KEYS.join('|')})\\b)(?=.*[a-z])([^\\n_=:{]+)$`,
  'im',
);

/** Throws, naming the line. */
export function parseSettings(given: string): SettingsPatch {
  const [title] = TITLE.exec(given.trimStart().split(/\r\n?|\n/, 1)[0] ?? '') ?? [];
  const text = given
    .replace(/\r\n?/g, '\n')
    .replace(title ?? '', '')
    .replace(ASSIGNMENT, '$1: ');
  const lineCounter = new LineCounter();
  const at = (offset = 0, problem: string) =>
    new Error(`line ${lineCounter.linePos(offset).line}: ${problem}`);
  // Every value stays text, for the setting to read: an image may be called 1.10.
  const { contents, errors } = parseDocument(text, {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
  });
  if (errors[0])
    throw at(errors[0].pos[0], `${errors[0].message}. Write one "key: value" on each line.`);
  if (!isMap(contents) || contents.items.length === 0) {
    throw at(contents?.range[0], 'There is no setting. Write one "key: value" on each line.');
  }

  const patch = new Map<SettingKey, unknown>();
  for (const pair of contents.items) {
    try {
      const key = keyOf(isScalar(pair.key) ? String(pair.key.value) : '');
      if (patch.has(key)) throw new Error(`${key} is given twice.`);
      patch.set(key, valueIn(key, pair));
    } catch (error) {
      throw at(pair.key.range[0], asSentence((error as Error).message));
    }
  }
  return Object.fromEntries(patch);
}

function valueIn(key: SettingKey, { value }: Pair): unknown {
  if (!isScalar(value)) throw new Error(`${key} takes one value. Put it in quotes.`);
  const text = String(value.value);
  if (text.includes('\ufffd')) throw new Error(`${key} is not UTF-8. Save the file as that.`);
  // A cap that was left blank by mistake must not be lifted.
  if (text === '' && value.type === 'PLAIN')
    throw new Error(`${key} has no value. Write null for none.`);
  const isText = value.type !== 'PLAIN' && Settings.shape[key].safeParse(text).success;
  return isText ? text : valueOf(key, text);
}
