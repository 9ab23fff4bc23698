import { Unavailable } from '@drover/bus';
import { SetupError } from '@drover/config';
import type { DataSource, EntityManager, FindManyOptions } from 'typeorm';
import { causeOf, connect } from '../database/connect';
import type { Row } from '../database/rows';

/** A reader's own connection, made when it is first needed and again after a failure to. */
export class Connection {
  private source: Promise<DataSource> | null = null;

  constructor(private readonly url: string) {}

  /** Throws `SetupError`. */
  open(): Promise<DataSource> {
    return (this.source ??= connect(this.url).catch((error: unknown) => {
      this.source = null;
      throw error;
    }));
  }

  /** Throws `Unavailable`, also while the projector has yet to make the tables. */
  async read<T>(query: (manager: EntityManager) => Promise<T>): Promise<T> {
    try {
      return await query((await this.open()).manager);
    } catch (error) {
      if (error instanceof SetupError) throw new Unavailable(error.message);
      throw new Unavailable(`The read model cannot be read (${causeOf(error)}).`);
    }
  }

  /** Some columns of the rows that match, as plain objects. */
  rows<R extends Row, C extends keyof R & string>(
    table: new () => R,
    columns: C[],
    { take, ...options }: FindManyOptions<R>,
  ): Promise<Pick<R, C>[]> {
    return this.read((manager) => {
      const query = manager.createQueryBuilder(table, 'row').setFindOptions(options).select([]);
      for (const column of columns) query.addSelect(`row.${column}`, column);
      return query.limit(take).getRawMany<Pick<R, C>>();
    });
  }

  /** The entities in the rows that match. */
  async bodies<Entity, R extends Row>(
    table: new () => R,
    options: FindManyOptions<R>,
  ): Promise<Entity[]> {
    const rows = await this.rows(table, ['body'], options);
    return rows.map(({ body }) => JSON.parse(body) as Entity);
  }

  async close(): Promise<void> {
    const source = await this.source?.catch(() => null);
    this.source = null;
    await source?.destroy();
  }
}
