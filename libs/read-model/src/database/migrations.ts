import type { MigrationInterface, QueryRunner } from 'typeorm';

const NUMBER = 'double precision';
const BODY = '"body" text NOT NULL';

const FIRST_TABLES = {
  checkpoint: `"seq" ${NUMBER} NOT NULL, "event_id" text, "format" integer NOT NULL`,
  overview: BODY,
  setting_changes: `"seq" ${NUMBER}, "at" ${NUMBER}, ${BODY}`,
  // SQLite reads a row from its start, so the long columns come last.
  instances: `"version" text NOT NULL, "vast_id" ${NUMBER}, "first_seq" ${NUMBER},
    "created_at" ${NUMBER}, "ended_at" ${NUMBER}, ${BODY}, "revisions" text NOT NULL`,
  machines: `"banned_at" ${NUMBER}, ${BODY}`,
  notes: `"id" ${NUMBER}, "machine_id" ${NUMBER}, ${BODY}`,
  alerts: `"id" ${NUMBER}, "cleared_at" ${NUMBER}, ${BODY}`,
  actions: `"id" ${NUMBER}, "status" text NOT NULL, ${BODY}`,
  instructions: `"id" ${NUMBER}, ${BODY}`,
};

const FIRST_INDEXES = [
  ['instances', 'vast_id'],
  ['instances', 'first_seq'],
  ['instances', 'ended_at'],
  ['alerts', 'cleared_at'],
  ['actions', 'id'],
  ['actions', 'status'],
] as const;

class CreateTables1798200000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const [table, columns] of Object.entries(FIRST_TABLES)) {
      await runner.query(
        `CREATE TABLE "drover_${table}" ("key" text PRIMARY KEY NOT NULL, ${columns})`,
      );
    }
    for (const [table, column] of FIRST_INDEXES) {
      await runner.query(
        `CREATE INDEX "drover_${table}_${column}" ON "drover_${table}" ("${column}")`,
      );
    }
    await runner.query(`INSERT INTO "drover_checkpoint" VALUES ('projector', 0, NULL, 0)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const table of Object.keys(FIRST_TABLES)) {
      await runner.query(`DROP TABLE "drover_${table}"`);
    }
  }
}

/** Add to the end, and never edit one that has been released. Each runs on both databases. */
export const MIGRATIONS = [CreateTables1798200000000];
