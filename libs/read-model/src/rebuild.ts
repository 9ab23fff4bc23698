import {
  checkpointAfter,
  Conflict,
  damageIn,
  freezeOffline,
  lostTail,
  nullIfUnavailable,
  type Bus,
  type Damage,
  type LogEvent,
  type OnProgress,
} from '@drover/bus';
import { Readable } from 'node:stream';
import { ReadModelWriter } from './writer';

type Report = (damage: Damage) => Promise<void>;

/** A transaction rewrites each page of an index that it touches, so few and large ones are quick. */
const EVENTS_PER_TRANSACTION = 20_000;

interface Listeners {
  onProgress: OnProgress;
  onDamage: (damage: Damage) => void;
}

/** Empties the tables at `url`, and folds the whole log into them. Gives the last event's number. */
export async function rebuildReadModel(
  bus: Bus,
  url: string,
  listeners: Listeners,
): Promise<number> {
  await bus.restoreWriter.requireWholeLog();
  const writer = await ReadModelWriter.open(url);
  const report: Report = async (damage) => {
    listeners.onDamage(damage);
    await freeze(bus, damage);
  };
  try {
    const before = await writer.resume();
    if (!(await bus.log.holds(before))) await report(lostTail(before));
    await writer.rewind();
    return await refill(bus, writer, report, listeners);
  } finally {
    await writer.close();
  }
}

/** A running projector joins in. Whichever of the two is overtaken goes on from the other's checkpoint. */
async function refill(
  { log }: Bus,
  writer: ReadModelWriter,
  report: Report,
  { onProgress }: Listeners,
) {
  const head = await log.head();
  for (;;) {
    let from = await writer.resume();
    onProgress('Rebuilding', from.seq, head);
    try {
      for await (const events of readingAhead(inBulk(log.scan(from.seq)))) {
        for (const damage of damageIn(events, from)) await report(damage);
        const to = checkpointAfter(events) ?? from;
        await writer.write({ from, to, events }, report);
        from = to;
        onProgress('Rebuilding', to.seq, head);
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

/** Once the tables are past some damage, nobody else reads that far back. So it freezes the fleet. */
async function freeze(bus: Bus, damage: Damage): Promise<void> {
  const sent = await bus.commands
    .send('service.freeze', damage, { waitMs: 0 })
    .catch(nullIfUnavailable);
  if (!sent) await freezeOffline(bus, damage, await bus.snapshots.load());
}
