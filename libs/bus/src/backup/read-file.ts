import { SetupError } from '@drover/config';
import { createHash } from 'node:crypto';
import { open, stat } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../errors';
import { Header, Message, noCounts, Signature, Trailer, VERSION, type Counts } from './file';

interface Contents {
  header: Header;
  counts: Counts;
}

const CHUNK = 2 ** 18;
/** NATS takes no larger message. */
const LONGEST_LINE_MIB = 8;
/** Parsed, an empty list or object takes many times its two bytes. No real message comes near. */
const MOST_VALUES = 500_000;
const GZIP = 0x1f8b;
/** A line of this length cannot overflow the stack. */
const SURELY_SHALLOW = 2000;

/** Passes on the messages in batches. Only when it resolves are they known to be whole. */
export async function readBackup(
  path: string,
  onBatch: (messages: Message[]) => Promise<void> | void,
): Promise<Contents> {
  const header = await readHeader(path);
  const hash = createHash('sha256');
  const [counts, heads] = [noCounts(), noCounts()];
  let trailer: { sha256: string } | undefined;
  let number = 0;

  for await (const lines of linesOf(path)) {
    const messages: Message[] = [];
    for (const line of lines) {
      if (trailer) throw damaged(path, 'it goes on after its end');
      const value = ++number === 1 ? undefined : parsed(line);
      const message = Message.safeParse(value).data;
      if (message) {
        if (message.seq <= heads[message.stream])
          throw damaged(path, `line ${number} is out of order`);
        heads[message.stream] = message.seq;
        counts[message.stream]++;
        messages.push(message);
      } else if (number > 1) {
        trailer = Trailer.safeParse(value).data;
        if (!trailer) throw damaged(path, `line ${number} cannot be read`);
      }
      if (!trailer) hash.update(`${line}\n`);
    }
    await onBatch(messages);
  }
  if (!trailer) throw damaged(path, 'its end is missing');
  if (trailer.sha256 !== hash.digest('hex')) throw damaged(path, 'its checksum does not match');
  return { header, counts };
}

async function readHeader(path: string): Promise<Header> {
  const info = await stat(path).catch((error: unknown) => {
    throw cannotRead(path, error);
  });
  if (!info.isFile()) throw new SetupError(`${path} is not a file. A restore reads it twice.`);
  if (info.size === 0) throw new SetupError(`${path} is empty.`);
  const first = await firstValue(path);
  const version = Signature.safeParse(first).data?.version;
  if (version === undefined) throw notABackup(path);
  if (version > VERSION) {
    throw new SetupError(`${path} is a backup of version ${version}, which needs a newer Drover.`);
  }
  const header = Header.safeParse(first).data;
  if (!header) throw damaged(path, 'its header cannot be read');
  return header;
}

async function firstValue(path: string): Promise<unknown> {
  for await (const [line] of linesOf(path)) if (line !== undefined) return parsed(line);
  return undefined;
}

function parsed(line: string): unknown {
  try {
    const value: unknown = JSON.parse(line);
    // What is nested too deep to be written again would stop the restore halfway.
    if (line.length > SURELY_SHALLOW) JSON.stringify(value);
    return value;
  } catch {
    return undefined;
  }
}

const cannotRead = (path: string, error: unknown) =>
  new SetupError(`Cannot read ${path}: ${messageOf(error)}`);

const notABackup = (path: string) =>
  new SetupError(`${path} is not a file as \`drover backup\` writes it: gzipped JSON lines.`);

const damaged = (path: string, how: string) =>
  new SetupError(`${path} is damaged (${how}). Use another copy.`);

/**
 * The lines that are not blank, in batches, in bounded memory. The file may have been unpacked, as
 * browsers do, and its line ends changed.
 */
async function* linesOf(path: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest: Buffer[] = [];
  let restBytes = 0;
  const finish = (end: Buffer) =>
    (decoder.decode(Buffer.concat([...rest, end])).match(/\S[^\n]*/g) ?? []).map((line) =>
      requireSmall(line.trimEnd()),
    );

  try {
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
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw cannotRead(path, error);
    throw damaged(path, messageOf(error));
  }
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
