import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const CHUNK = 2 ** 18;
/** NATS takes no larger message. */
const LONGEST_LINE_MIB = 8;
/** Parsed, an empty list or object takes many times its two bytes. No real message comes near. */
const MOST_VALUES = 500_000;
const GZIP = 0x1f8b;

/**
 * The lines that are not blank, in batches, in bounded memory. The file may have been unpacked, as
 * browsers do, and its line ends changed.
 */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest: Buffer[] = [];
  let restBytes = 0;
  const finish = (end: Buffer) =>
    (decoder.decode(Buffer.concat([...rest, end])).match(/\S[^\n]*/g) ?? []).map((line) =>
      requireSmall(line.trimEnd()),
    );

  for await (const chunk of (await bytesOf(path)) as AsyncIterable<Buffer>) {
    const end = chunk.lastIndexOf('\n') + 1;
    if (restBytes + (end ? chunk.indexOf('\n') : chunk.length) > LONGEST_LINE_MIB * 2 ** 20) {
      throw new Error(`a line is over ${LONGEST_LINE_MIB} MiB, which is more than NATS takes`);
    }
    if (end > 0) {
      yield finish(chunk.subarray(0, end));
      [rest, restBytes] = [[], 0];
    }
    rest.push(chunk.subarray(end));
    restBytes += chunk.length - end;
  }
  yield finish(Buffer.alloc(0));
}

async function bytesOf(path: string): Promise<Readable> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0);
  const bytes = file.createReadStream({ start: 0, highWaterMark: CHUNK });
  if (buffer.readUInt16BE() !== GZIP) return bytes;
  // A failure on either side reaches the reader.
  return pipeline(bytes, createGunzip({ chunkSize: CHUNK }), () => undefined);
}

function requireSmall(line: string): string {
  if (line.length <= MOST_VALUES) return line;
  let [values, inString] = [0, false];
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && '[{,'.includes(character)) values++;
  }
  if (values > MOST_VALUES) throw new Error(`a line holds over ${MOST_VALUES} values`);
  return line;
}
