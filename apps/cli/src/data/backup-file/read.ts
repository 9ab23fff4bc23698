import { messageOf } from '@drover/bus';
import { SetupError } from '@drover/config';
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { Header, Message, noCounts, Signature, Trailer, VERSION, type Counts } from './format';
import { linesOf } from './lines';

export interface Contents {
  header: Header;
  counts: Counts;
}

/** A line of this length cannot overflow the stack. */
const SURELY_SHALLOW = 2000;

/** Hands over the messages in batches. Only when it resolves are they known to be whole. */
export async function readBackup(
  path: string,
  take: (messages: Message[]) => Promise<void> | void,
): Promise<Contents> {
  const header = await readHeader(path);
  const hash = createHash('sha256');
  const [counts, heads] = [noCounts(), noCounts()];
  let trailer: { sha256: string } | undefined;
  let number = 0;

  for await (const lines of linesIn(path)) {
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
    await take(messages);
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
  for await (const [line] of linesIn(path)) if (line !== undefined) return parsed(line);
  return undefined;
}

async function* linesIn(path: string): AsyncGenerator<string[]> {
  try {
    yield* linesOf(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw cannotRead(path, error);
    throw damaged(path, messageOf(error));
  }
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
