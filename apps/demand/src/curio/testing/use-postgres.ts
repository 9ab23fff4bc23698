import { createCurio } from '../../../../../test/support/curio';
import { startPostgres, type TestPostgres } from '../../../../../test/support/postgres';

/** Runs a PostgreSQL for the enclosing block, and returns a way to get an empty Curio on it. */
export function usePostgres() {
  let postgres: TestPostgres;
  beforeAll(async () => void (postgres = await startPostgres()));
  afterAll(() => postgres.stop());
  return async (options?: Parameters<typeof createCurio>[1]) =>
    createCurio(await postgres.createDatabase(), options);
}
