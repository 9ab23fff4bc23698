import type { DataSource } from 'typeorm';
import { causeOf, connect } from './connect';
import { InstanceRow, TABLES } from './rows';
import { isDamage, setAside, sqlitePath } from './sqlite-file';

/**
 * Reads a SQLite read model whole. If it is damaged, it is set aside, and the next connection
 * finds an empty one. Gives what happened, for a person, or null if it is sound or not SQLite.
 */
export async function setAsideIfDamaged(url: string): Promise<string | null> {
  const path = sqlitePath(url);
  if (path === null) return null;
  const damage = await findDamage(url).catch((error: unknown) => {
    if (!isDamage(error)) throw error;
    return causeOf((error as Error).cause ?? error);
  });
  if (damage === null) return null;
  return (
    `The read model was damaged (${damage.slice(0, 300)}), and is made again from the log. ` +
    `The old file is now ${setAside(path)}.`
  );
}

/** On a new connection, which has no sound copy of a page in its cache, and holds up no other. */
async function findDamage(url: string): Promise<string | null> {
  const source = await connect(url);
  try {
    const [found] = await source.query<{ integrity_check: string }[]>('PRAGMA integrity_check(1)');
    return found && found.integrity_check !== 'ok' ? found.integrity_check : await badRow(source);
  } finally {
    await source.destroy();
  }
}

async function badRow(source: DataSource): Promise<string | null> {
  for (const table of TABLES) {
    const { tableName } = source.getMetadata(table);
    const columns = table === InstanceRow ? ['body', 'revisions'] : ['body'];
    const isSound = columns.map((column) => `json_valid(${column})`).join(' AND ');
    const bad = await source.query<unknown[]>(
      `SELECT 1 FROM ${tableName} WHERE NOT (${isSound}) LIMIT 1`,
    );
    if (bad.length > 0) return `a row of ${tableName} is not JSON`;
  }
  return null;
}
