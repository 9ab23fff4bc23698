import {
  checkpointAfter,
  Conflict,
  damageIn,
  lostTail,
  Unavailable,
  type Bus,
  type Damage,
  type LogEvent,
} from '@drover/bus';
import { databaseUrl, type Config } from '@drover/config';
import { locationOf, ReadModelWriter } from '@drover/read-model';
import { Readable } from 'node:stream';
import { freezeOffline } from './freeze';
import type { Progress } from './progress';
import { withBus } from './target';

type Report = (damage: Damage) => Promise<void>;

/** A transaction rewrites each page of an index that it touches, so few and large ones are quick. */
const EVENTS_PER_TRANSACTION = 20_000;

export function rebuild(config: Config, progress: Progress): Promise<string[]> {
  return withBus(config, async (bus) => {
    await bus.restoreWriter.requireWholeLog();
    const url = databaseUrl(config);
    const writer = await ReadModelWriter.open(url);
    try {
      const began = performance.now();
      const report = reporter(bus, progress);
      const before = await writer.resume();
      if (!(await bus.log.holds(before))) await report(lostTail(before));
      await writer.rewind();
      const seq = await refill(bus, writer, report, progress);
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      return [`Rebuilt the read model at ${locationOf(url)} up to event ${seq}, in ${seconds} s.`];
    } finally {
      await writer.close();
    }
  });
}

/** A running projector joins in. Whichever of the two is overtaken goes on from the other's place. */
async function refill({ log }: Bus, writer: ReadModelWriter, report: Report, progress: Progress) {
  const head = await log.head();
  for (;;) {
    let from = await writer.resume();
    progress.show('Rebuilding', from.seq, head);
    try {
      for await (const events of readingAhead(inBulk(log.scan(from.seq)))) {
        for (const damage of damageIn(events, from)) await report(damage);
        const to = checkpointAfter(events) ?? from;
        await writer.write({ from, to, events }, report);
        from = to;
        progress.show('Rebuilding', to.seq, head);
      }
      return from.seq;
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
    }
  }
}

async function* inBulk(batches: AsyncIterable<LogEvent[]>): AsyncGenerator<LogEvent[]> {
  const events: LogEvent[] = [];
  for await (const batch of batches) {
    if (events.push(...batch) >= EVENTS_PER_TRANSACTION) yield events.splice(0);
  }
  if (events.length > 0) yield events;
}

/** The next item is read while the database works on the last. */
const readingAhead = <T>(items: AsyncIterable<T>): AsyncIterable<T> =>
  Readable.from(items, { highWaterMark: 1 });

/** Once the tables are past some damage, nobody else comes by it. So the fleet is frozen here. */
function reporter(bus: Bus, progress: Progress): Report {
  return async (damage) => {
    progress.note(`warning: ${damage.reason}. Unless that was confirmed, the fleet is now frozen.`);
    await bus.commands
      .send('service.freeze', damage, { waitMs: 0 })
      .catch(async (error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
        await freezeOffline(bus, damage, await bus.snapshots.load());
      });
  };
}
