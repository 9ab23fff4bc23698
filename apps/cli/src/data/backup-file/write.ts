import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { packageVersion } from '@drover/config';
import { FORMAT, noCounts, VERSION, type Counts, type Header, type Message } from './format';

/** The file at `path` is replaced only once the new one is whole and on disk. */
export async function writeBackup(
  path: string,
  batches: AsyncIterable<Message[]> | Iterable<Message[]>,
): Promise<Counts> {
  const counts = noCounts();
  const hash = createHash('sha256');
  const hashed = (values: unknown[]) => {
    const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
    hash.update(text);
    return text;
  };

  async function* text() {
    const created_at = new Date().toISOString();
    const header: Header = {
      format: FORMAT,
      version: VERSION,
      created_at,
      drover: packageVersion(),
    };
    yield hashed([header]);
    for await (const messages of batches) {
      for (const { stream } of messages) counts[stream]++;
      yield hashed(messages);
    }
    yield `${JSON.stringify({ counts, sha256: hash.digest('hex') })}\n`;
  }

  const partial = `${path}.${process.pid}.partial`;
  try {
    await pipeline(text, createGzip(), createWriteStream(partial, { mode: 0o600 }));
    await sync(partial);
    await rename(partial, path);
    await sync(dirname(path));
    return counts;
  } finally {
    await rm(partial, { force: true });
  }
}

async function sync(path: string): Promise<void> {
  const file = await open(path);
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
