import type { EntityManager, EntityTarget, ObjectLiteral } from 'typeorm';
import type { Row } from './rows';

/** Well inside both databases' limits on parameters. */
const ROWS_PER_STATEMENT = 500;

/**
 * Many rows of one table at a time, as plain objects. A repository would do the same, but spends
 * longer on building its statements and entities than the database does on running them.
 */
export class Statements<R extends Row> {
  private readonly table: string;
  private readonly columns: (keyof R & string)[];

  constructor(
    private readonly manager: EntityManager,
    entity: EntityTarget<R & ObjectLiteral>,
  ) {
    const { tableName, columns } = manager.connection.getMetadata(entity);
    this.table = `"${tableName}"`;
    this.columns = columns.map(({ databaseName }) => databaseName as keyof R & string);
  }

  async select<C extends keyof R & string>(keys: string[], columns?: C[]): Promise<Pick<R, C>[]> {
    const rows: Pick<R, C>[] = [];
    for (const chunk of chunked(keys)) {
      const sql = `SELECT ${quoted(columns ?? this.columns)} FROM ${this.table} WHERE "key" IN`;
      rows.push(...(await this.manager.query<R[]>(`${sql} ${this.tuple(0, chunk)}`, chunk)));
    }
    return rows;
  }

  async upsert(rows: R[]): Promise<void> {
    const { table, columns } = this;
    const updates = columns
      .filter((column) => column !== 'key')
      .map((column) => `"${column}" = excluded."${column}"`);
    for (const chunk of chunked(rows)) {
      const tuples = chunk.map((_, index) => this.tuple(index * columns.length, columns));
      await this.manager.query(
        `INSERT INTO ${table} (${quoted(columns)}) VALUES ${tuples.join()}
         ON CONFLICT ("key") DO UPDATE SET ${updates.join()}`,
        chunk.flatMap((row) => columns.map((column) => this.storable(row, column))),
      );
    }
  }

  async delete(keys: string[]): Promise<void> {
    for (const chunk of chunked(keys)) {
      const sql = `DELETE FROM ${this.table} WHERE "key" IN ${this.tuple(0, chunk)}`;
      await this.manager.query(sql, chunk);
    }
  }

  /** PostgreSQL sorts NaN above every number, where SQLite makes it null. */
  private storable(row: R, column: keyof R): unknown {
    return Number.isNaN(row[column]) ? null : (row[column] ?? null);
  }

  private tuple(offset: number, values: unknown[]): string {
    const { driver } = this.manager.connection;
    return `(${values.map((_, index) => driver.createParameter('', offset + index)).join()})`;
  }
}

const quoted = (columns: string[]): string => columns.map((column) => `"${column}"`).join();

function* chunked<T>(items: T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    yield items.slice(start, start + ROWS_PER_STATEMENT);
  }
}
