import type { LogEvent } from '@drover/bus';
import type { FindOptionsWhere } from 'typeorm';
import type { Row } from '../database/rows';

/** How the log becomes one table. The rules themselves are the fleet's own evolvers. */
export interface Projection<Entity, R extends Row> {
  table: new () => R;
  /** The entity that an event is about, if it is one of this table's. */
  keyOf(event: LogEvent): string | number | null;
  /** Undefined removes the row. */
  evolve(entity: Entity | undefined, event: LogEvent): Entity | undefined;
  /** Which rows a step of the clock moves, and how. */
  onClockStep?: {
    where: FindOptionsWhere<R>;
    shift(entity: Entity, event: LogEvent<'drover.fleet.clock_stepped'>): Entity;
  };
  toRow(entity: Entity): Omit<R, 'key'>;
  fromRow(row: R): Entity;
}

/** For an entity that is all in its row's body. */
export const inBody = <Entity, Columns>(columns: (entity: Entity) => Columns) => ({
  toRow: (entity: Entity) => ({ body: JSON.stringify(entity), ...columns(entity) }),
  fromRow: ({ body }: Row) => JSON.parse(body) as Entity,
});
