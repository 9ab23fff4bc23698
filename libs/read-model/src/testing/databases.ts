import { join } from 'node:path';
import { startPostgres } from '../../../../test/support/postgres';
import { describeWith } from '../../../../test/support/programs';
import { tempDir } from '../../../../test/support/temp';

export const newSqlite = () => `sqlite:${join(tempDir('read-model'), 'read-model.sqlite')}`;

/** The same specs on both databases. `body` gets a function that gives an empty one's URL. */
export function describeOnBoth(title: string, body: (create: () => Promise<string>) => void) {
  describeWith()(`${title}, on SQLite`, () => body(async () => newSqlite()));
  describeWith('postgres')(`${title}, on PostgreSQL`, () => {
    let postgres;
    beforeAll(async () => (postgres = await startPostgres()));
    afterAll(() => postgres.stop());
    body(() => postgres.createDatabase());
  });
}
