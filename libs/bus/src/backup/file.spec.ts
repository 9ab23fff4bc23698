import fc from 'fast-check';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { HOSTILE } from '../../../../test/releases/story';
import { tempDir } from '../../../../test/support/temp';
import { readBackup } from './read-file';
import { writeBackup } from './file';

const MESSAGES = [1, 2, 5].map((seq) => ({
  stream: 'FLEET',
  seq,
  subject: 'fleet.note.added',
  value: { seq, note: HOSTILE },
}));

const valued = (json) => (text) => text.replace('"value":{', `"value":{"more":${json},`);

describe('a backup file', () => {
  let folder, path;
  beforeEach(async () => {
    folder = tempDir('backup');
    path = join(folder, 'backup');
    await writeBackup(path, [MESSAGES]);
  });

  async function read(bytes = readFileSync(path)) {
    const [copy, messages] = [join(folder, 'copy'), []];
    writeFileSync(copy, bytes);
    await readBackup(copy, (batch) => void messages.push(...batch));
    return messages;
  }
  const edited = (edit) => gzipSync(edit(String(gunzipSync(readFileSync(path)))));

  it('gives back what was written, and only to its owner', async () => {
    expect(await read()).toEqual(MESSAGES);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it('holds a message of nearly the size that NATS takes', async () => {
    const messages = [{ ...MESSAGES[0], value: 'é[{,\\"'.repeat(Math.floor(2 ** 23 / 9) - 20) }];
    await writeBackup(path, [messages]);
    expect((await read())[0].value === messages[0].value).toBe(true);
  });

  it('is read after it was unpacked, and saved on Windows', async () => {
    const text = String(gunzipSync(readFileSync(path)));
    expect(await read(Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`))).toEqual(MESSAGES);
  });

  it('is left as it was by a write that fails', async () => {
    function* failing() {
      yield MESSAGES.slice(0, 1);
      throw new Error('NATS went away');
    }

    await expect(writeBackup(path, failing())).rejects.toThrow('NATS went away');

    expect(readdirSync(folder)).toEqual(['backup']);
    expect(await read()).toEqual(MESSAGES);
  });

  it.each([
    ['a changed value', (text) => text.replace('{"seq":5', '{"seq":6'), /checksum does not match/],
    ['a lost line', (text) => text.replace(/\n[^\n]*/, ''), /checksum does not match/],
    ['a doubled line', (text) => text.replace(/\n[^\n]*/, '$&$&'), /damaged/],
    ['no trailer', (text) => text.replace(/\{"counts.*\n/, ''), /its end is missing/],
    ['a second backup after it', (text) => text + text, /goes on after its end/],
    ['a later version', (text) => text.replace('"version":1', '"version":2'), /newer Drover/],
    ['a subject of no stream', (text) => text.replace('fleet.note', 'other'), /line 2 cannot/],
    ['a line of 60 MB', (text) => text.replace('\n', `\n${'x'.repeat(6e7)}`), /over 8 MiB/],
    ['millions of values', valued(`[${'{},'.repeat(2e6)}0]`), /over 500000 values/],
    ['deep nesting', valued('['.repeat(1e5) + ']'.repeat(1e5)), /line 2 cannot be read/],
    ['other contents', () => '{"hello":1}\n', /not a file as `drover backup` writes/],
  ])('is refused with %s', async (_, edit, message) => {
    await expect(read(edited(edit))).rejects.toThrow(message);
  });

  it('is refused if it is empty, of another kind, a folder or missing', async () => {
    await expect(read(Buffer.alloc(0))).rejects.toThrow(/is empty/);
    await expect(read(Buffer.from('SQLite format 3'))).rejects.toThrow(/gzipped JSON lines/);
    await expect(readBackup(folder, () => undefined)).rejects.toThrow(/not a file/);
    await expect(readBackup(`${path}.no`, () => undefined)).rejects.toThrow(/no such file/);
  });

  it('is refused wherever it is cut off', async () => {
    const bytes = readFileSync(path);

    const property = fc.asyncProperty(fc.nat(bytes.length - 1), (length) =>
      expect(read(bytes.subarray(0, length))).rejects.toThrow(/damaged|empty|not a file/),
    );
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
