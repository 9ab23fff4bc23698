import { DatabaseError, type Client, type QueryResultRow } from 'pg';

export interface Query<Row extends QueryResultRow> {
  /** What it reads, as a message would name it. */
  about: string;
  sql: string;
  /** Never set. It carries the rows' type. */
  row?: Row;
}

const ABSENT = ['42P01', '42703', '42501']; // no such table, no such column, no permission
const TIMED_OUT = '57014';

/** One consistent, read-only view of Curio's tables, and what could not be read in it. */
export class Snapshot {
  readonly warnings: string[] = [];

  constructor(private readonly client: Client) {}

  async rows<Row extends QueryResultRow>(query: Query<Row>, values?: unknown[]): Promise<Row[]> {
    try {
      return (await this.client.query<Row>(query.sql, values)).rows;
    } catch (error) {
      if (error instanceof DatabaseError) error.message = `${query.about}: ${error.message}`;
      throw error;
    }
  }

  /** For what `pending` depends on. An older Curio may lack it, but slowness must not read as 0. */
  rowsIfPresent<Row extends QueryResultRow>(query: Query<Row>): Promise<Row[] | null> {
    return this.tolerating(ABSENT, query);
  }

  /** For figures that can be reported as unknown. */
  rowsIfReadable<Row extends QueryResultRow>(query: Query<Row>): Promise<Row[] | null> {
    return this.tolerating([...ABSENT, TIMED_OUT], query);
  }

  private async tolerating<Row extends QueryResultRow>(codes: string[], query: Query<Row>) {
    await this.client.query('SAVEPOINT optional');
    try {
      return await this.rows(query);
    } catch (error) {
      if (!(error instanceof DatabaseError && codes.includes(error.code ?? ''))) throw error;
      await this.client.query('ROLLBACK TO SAVEPOINT optional');
      this.warnings.push(`Could not read ${error.message}.`);
      return null;
    }
  }
}
