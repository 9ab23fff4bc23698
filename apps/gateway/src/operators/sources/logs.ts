import { lineFilter, logText, type LogFilter } from '@drover/api';
import { Bus, nullIfUnavailable, pause, SUBJECTS, type LogLine } from '@drover/bus';
import { Injectable, StreamableFile } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Readable } from 'node:stream';
import { LIMITS } from '../../limits';

/** The first count after a start may have the whole stream to read. It goes on meanwhile. */
const COUNTING_WAIT_MS = 1000;

/** An instance's log, or with no uuid the services'. */
const subjectOf = (uuid?: string) =>
  uuid === undefined ? SUBJECTS.serviceLogs('*') : SUBJECTS.instanceLogs(uuid);

@Injectable()
export class Logs {
  private readonly counts = new LRUCache<string, number>({ max: 20_000 });
  private countedTo = 0;
  private counting: Promise<unknown> | null = null;

  constructor(private readonly bus: Bus) {}

  tail({ uuid, tail, ...filter }: LogFilter & { uuid?: string; tail: number }): Promise<LogLine[]> {
    return this.bus.logTail(subjectOf(uuid), tail, lineFilter(filter));
  }

  /** Sent as it is read, since it may be tens of megabytes. */
  file(uuid?: string): StreamableFile {
    const batches = this.bus.logs.scan({ filter: subjectOf(uuid) });
    async function* text() {
      for await (const batch of batches) yield logText(batch.flatMap(({ value }) => value));
    }
    return new StreamableFile(Readable.from(text(), { objectMode: false }));
  }

  /** How many lines each instance has. Only what is new since the last call is read. */
  async lineCounts(): Promise<(uuid: string) => number> {
    this.counting ??= this.count()
      .catch(nullIfUnavailable)
      .finally(() => (this.counting = null));
    const waiting = new AbortController();
    await Promise.race([this.counting, pause(COUNTING_WAIT_MS, waiting.signal)]);
    waiting.abort();
    return (uuid) => Math.min(this.counts.peek(SUBJECTS.instanceLogs(uuid)) ?? 0, LIMITS.logLines);
  }

  private async count(): Promise<void> {
    if ((await this.bus.logs.head()) <= this.countedTo) return;
    for await (const batch of this.bus.logs.scan({ after: this.countedTo })) {
      for (const { seq, subject, value } of batch) {
        this.counts.set(subject, (this.counts.get(subject) ?? 0) + value.length);
        this.countedTo = seq;
      }
    }
  }
}
