import { DatabaseError, type Client, type QueryResultRow } from 'pg';

export interface Query<Row extends QueryResultRow> {
  /** What it reads, as a message would name it. */
  about: string;
  sql: string;
  /** Never set. It carries the rows' type. */
  row?: Row;
}

const NO_TABLE = '42P01';
const NO_COLUMN = '42703';
const DENIED = '42501';
const TIMED_OUT = '57014';

const LACKS = 'This Curio does not have';

/** Whether a warning is of something to mend, and not of an older Curio. */
export const isFault = (warning: string): boolean => !warning.startsWith(LACKS);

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

  /** For what `pending` depends on. Only a table that this Curio lacks is known to hold nothing. */
  rowsIfPresent<Row extends QueryResultRow>(query: Query<Row>): Promise<Row[] | null> {
    return this.tolerating([NO_TABLE], query);
  }

  /** For a feature that an older Curio lacks, together with its column. */
  rowsIfSupported<Row extends QueryResultRow>(query: Query<Row>): Promise<Row[] | null> {
    return this.tolerating([NO_TABLE, NO_COLUMN], query);
  }

  /** For figures that can be reported as unknown. */
  rowsIfReadable<Row extends QueryResultRow>(query: Query<Row>, values?: unknown[]) {
    return this.tolerating([NO_TABLE, NO_COLUMN, DENIED, TIMED_OUT], query, values);
  }

  private async tolerating<Row extends QueryResultRow>(
    codes: string[],
    query: Query<Row>,
    values?: unknown[],
  ) {
    await this.client.query('SAVEPOINT optional');
    try {
      return await this.rows(query, values);
    } catch (error) {
      if (!(error instanceof DatabaseError && codes.includes(error.code ?? ''))) throw error;
      await this.client.query('ROLLBACK TO SAVEPOINT optional');
      const isAbsent = error.code === NO_TABLE || error.code === NO_COLUMN;
      this.warnings.push(`${isAbsent ? LACKS : 'Could not read'} ${error.message}.`);
      return null;
    }
  }
}
