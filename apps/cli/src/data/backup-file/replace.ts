import { SetupError } from '@drover/config';
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Message } from './format';
import { readBackup } from './read';

type Guard = (batches: AsyncIterable<Message[]>) => AsyncGenerator<Message[]>;

/**
 * A backup may replace only one whose every event it holds too. The guard passes the new messages
 * on, and fails at their end if it does not, before the new file takes the place of the old.
 */
export async function guardReplacing(path: string): Promise<Guard> {
  if (!existsSync(dirname(path))) throw new SetupError(`There is no folder ${dirname(path)}.`);
  const refusal = (why: string) => new SetupError(`${why} It is left alone: name a new file.`);
  const stat = () => statSync(path, { throwIfNoEntry: false });
  const before = stat();

  const old = new EventsDigest();
  if (before && !before.isFile()) throw refusal(`${path} is not a backup.`);
  if (before?.size) {
    await readBackup(path, (messages) => old.add(messages)).catch((error: unknown) => {
      const { message } = error as Error;
      throw refusal(`What is there is not a backup that can be checked: ${message}`);
    });
  }

  return async function* (batches) {
    const fresh = new EventsDigest(old.last);
    for await (const messages of batches) {
      fresh.add(messages);
      yield messages;
    }
    if (fresh.digest() !== old.digest()) {
      throw refusal(
        `${path} holds events that this log does not: it is another fleet's, or this log was lost, cut or restored since.`,
      );
    }
    if (stat()?.mtimeMs !== before?.mtimeMs) throw refusal(`${path} was written meanwhile.`);
  };
}

class EventsDigest {
  last = 0;
  private readonly hash = createHash('sha256');

  constructor(private readonly upTo = Infinity) {}

  add(messages: Message[]): void {
    for (const { stream, seq, value } of messages) {
      if (stream !== 'FLEET' || seq > this.upTo) continue;
      this.hash.update(JSON.stringify([seq, value]));
      this.last = seq;
    }
  }

  digest(): string {
    return this.hash.digest('hex');
  }
}
