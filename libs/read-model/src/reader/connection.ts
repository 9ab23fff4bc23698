import { Unavailable } from '@drover/bus';
import { SetupError } from '@drover/config';
import type { DataSource, EntityManager, FindManyOptions } from 'typeorm';
import { causeOf, connect } from '../database/connect';
import type { Row } from '../database/rows';
import { inodeOf } from '../database/sqlite-file';

/** Raised by a reader. The projector takes it as a reason to look for damage. */
export const UNREADABLE_ALERT = 'read_model:unreadable';

export class Unreadable extends Unavailable {
  static because(error: unknown): Unreadable {
    if (error instanceof SetupError) return new Unreadable(error.message);
    return new Unreadable(`The read model cannot be read (${causeOf(error)}).`);
  }
}

/** A reader's own connection, made when it is first needed, and again if the file is replaced. */
export class Connection {
  private source: Promise<DataSource> | null = null;
  private inode: bigint | null = null;

  constructor(private readonly url: string) {}

  /** Throws `SetupError`. */
  open(): Promise<DataSource> {
    const inode = inodeOf(this.url);
    if (inode !== this.inode) this.drop(this.source);
    if (this.source) return this.source;
    const source = (this.source = connect(this.url));
    source.catch(() => this.drop(source));
    // `connect` has made the file by now.
    this.inode = inodeOf(this.url);
    return source;
  }

  /** Throws `Unreadable`, also while the projector has yet to make the tables. */
  async read<T>(query: (manager: EntityManager) => Promise<T>): Promise<T> {
    let source = null;
    try {
      source = this.open();
      return await query((await source).manager);
    } catch (error) {
      // One that was opened in the middle of a replacement may hold a mix of old and new files.
      if (this.inode !== null) this.drop(source);
      throw Unreadable.because(error);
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
    try {
      return rows.map(({ body }) => JSON.parse(body) as Entity);
    } catch (error) {
      throw Unreadable.because(error);
    }
  }

  async close(): Promise<void> {
    const { source } = this;
    this.source = null;
    await (await source?.catch(() => null))?.destroy();
  }

  private drop(source: Promise<DataSource> | null): void {
    if (source === this.source) this.close().catch(() => undefined);
  }
}
