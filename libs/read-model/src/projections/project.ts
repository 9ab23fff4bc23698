import type { LogEvent } from '@drover/bus';
import type { EntityManager } from 'typeorm';
import { rowKey, type Row } from '../database/rows';
import { Statements } from '../database/statements';
import { actions, alerts, instructions, notes } from './messages';
import { machines, overview, settingChanges } from './fleet';
import { instances } from './instances';
import type { Projection } from './projection';

const PROJECTIONS: Projection<unknown, Row>[] = [
  overview,
  settingChanges,
  instances,
  machines,
  notes,
  alerts,
  actions,
  instructions,
];

/** The rules cannot fold this event, so trying it again will not help. */
export class MalformedEvent extends Error {
  constructor(
    readonly event: LogEvent,
    cause: unknown,
  ) {
    super(`Event ${event.seq} cannot be folded.`, { cause });
  }
}

/** Reads the rows that the events touch, folds, and writes those that changed. Keeps nothing. */
export async function project(manager: EntityManager, events: readonly LogEvent[]): Promise<void> {
  let done = 0;
  for (const [index, event] of events.entries()) {
    if (event.type !== 'drover.fleet.clock_stepped') continue;
    await projectByKey(manager, events.slice(done, (done = index + 1)));
    await projectClockStep(manager, event);
  }
  await projectByKey(manager, events.slice(done));
}

async function projectClockStep(
  manager: EntityManager,
  event: LogEvent<'drover.fleet.clock_stepped'>,
) {
  for (const projection of PROJECTIONS) {
    const { table, onClockStep } = projection;
    if (!onClockStep) continue;
    const rows = (await manager.findBy(table, onClockStep.where)).map((row) => {
      const entity = orMalformed(event, () => onClockStep.shift(projection.fromRow(row), event));
      return { key: row.key, ...projection.toRow(entity) };
    });
    await new Statements(manager, table).upsert(rows);
  }
}

async function projectByKey(manager: EntityManager, events: readonly LogEvent[]): Promise<void> {
  for (const projection of PROJECTIONS) {
    const touched = eventsByKey(projection, events);
    if (touched.size === 0) continue;
    const statements = new Statements(manager, projection.table);
    const rows = await statements.select([...touched.keys()]);
    const stored = new Map(rows.map((row) => [row.key, projection.fromRow(row)]));

    const changed: Row[] = [];
    const removed: string[] = [];
    for (const [key, itsEvents] of touched) {
      const before = stored.get(key);
      const after = itsEvents.reduce(
        (entity, event) => orMalformed(event, () => projection.evolve(entity, event)),
        before,
      );
      if (after === before) continue;
      if (after === undefined) removed.push(key);
      else changed.push({ key, ...projection.toRow(after) });
    }
    await statements.upsert(changed);
    await statements.delete(removed);
  }
}

function eventsByKey(projection: Projection<unknown, Row>, events: readonly LogEvent[]) {
  const groups = new Map<string | number, LogEvent[]>();
  for (const event of events) {
    const key = orMalformed(event, () => projection.keyOf(event));
    if (key === null) continue;
    const group = groups.get(key);
    if (group) group.push(event);
    else groups.set(key, [event]);
  }
  return new Map([...groups].map(([key, group]) => [rowKey(key), group]));
}

function orMalformed<T>(event: LogEvent, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new MalformedEvent(event, error);
  }
}
