import type { Instance } from '@drover/fleet';
import { StreamableFile } from '@nestjs/common';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { statusRow } from './vast-manager';

interface Row {
  runner_id: number;
  json: string;
}

const ROWS_AT_ONCE = 500;

/**
 * vast-manager's /status, highest runner id first. Only each row's text is kept, and it is read
 * and sent a page at a time, so that a long history holds up nothing else in the process.
 */
export async function statusOf(pages: AsyncIterable<Instance[]>): Promise<StreamableFile> {
  const rows: Row[] = [];
  for await (const page of pages) {
    for (const instance of page) {
      const { runner_id } = instance;
      if (runner_id === null) continue;
      rows.push({ runner_id, json: JSON.stringify(statusRow(instance)) });
    }
  }
  rows.sort((a, b) => b.runner_id - a.runner_id);
  const body = Readable.from(asArray(rows), { objectMode: false });
  return new StreamableFile(body, { type: 'application/json; charset=utf-8' });
}

async function* asArray(rows: Row[]): AsyncGenerator<string> {
  yield '[';
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const some = rows.slice(at, at + ROWS_AT_ONCE).map(({ json }) => json);
    yield (at > 0 ? ',' : '') + some.join();
    await nextTurn();
  }
  yield ']';
}
