import { connect } from 'nats';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { connectionOptions } from '../../libs/bus/src/connection';
import type { TestNats } from './nats';
import { tempDir } from './temp';

/** Runs `work` with JetStream's management API, as an administrator or a fault would use it. */
export async function withStreams(url: string, work) {
  const connection = await connect(connectionOptions(url, 'admin'));
  try {
    return await work((await connection.jetstreamManager()).streams);
  } finally {
    await connection.close();
  }
}

/** Remembers FLEET's files. The function that it returns puts them back: the log loses its tail. */
export function markLog(nats: TestNats) {
  const files = join(nats.dataDir, 'jetstream', '$G', 'streams', 'FLEET');
  const copy = tempDir('fleet');
  const copyTo = (from: string, to: string) => {
    rmSync(to, { recursive: true });
    cpSync(from, to, { recursive: true });
  };
  copyTo(files, copy);
  return async function loseTail() {
    await nats.kill();
    copyTo(copy, files);
    await nats.restart();
  };
}
