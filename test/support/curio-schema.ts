import { readSharedJson } from './shared-data';

/** The columns of Curio's tables that Drover reads or that a row must have, and their indexes. */
export const CURIO_SUBSET = `
  CREATE TABLE harmony_machines (
    id serial PRIMARY KEY,
    host_and_port varchar(300) NOT NULL,
    last_contact timestamptz NOT NULL DEFAULT now(),
    unschedulable boolean DEFAULT false,
    cpu int NOT NULL, ram bigint NOT NULL, gpu float8 NOT NULL
  );
  CREATE TABLE harmony_machine_details (machine_id int UNIQUE, machine_name text, tasks text);

  CREATE TABLE harmony_task (
    id serial PRIMARY KEY,
    name varchar(16) NOT NULL,
    posted_time timestamptz NOT NULL,
    owner_id int,
    added_by int NOT NULL
  );
  CREATE TABLE harmony_task_history (
    id serial PRIMARY KEY,
    task_id int NOT NULL,
    name varchar(16) NOT NULL,
    posted timestamptz NOT NULL, work_start timestamptz NOT NULL, work_end timestamptz NOT NULL,
    result boolean NOT NULL,
    err varchar,
    completed_by_host_and_port varchar(300) NOT NULL
  );
  CREATE INDEX ON harmony_task_history (task_id, result);
  CREATE INDEX ON harmony_task_history (work_end DESC, name, task_id, result);
  CREATE INDEX ON harmony_task_history (work_end DESC, completed_by_host_and_port, name, result);

  CREATE TABLE sectors_sdr_pipeline (
    sp_id bigint, sector_number bigint, PRIMARY KEY (sp_id, sector_number),
    reg_seal_proof int NOT NULL,
    create_time timestamptz NOT NULL DEFAULT now(),
    seed_epoch bigint,
    task_id_porep bigint,
    ${flags('failed after_sdr after_tree_r after_precommit_msg after_precommit_msg_success')},
    ${flags('after_porep after_commit_msg_success after_move_storage')}
  );
  CREATE INDEX ON sectors_sdr_pipeline (sp_id, sector_number)
    WHERE NOT failed AND (NOT after_commit_msg_success OR NOT after_move_storage);
  CREATE TABLE sectors_snap_pipeline (
    sp_id bigint, sector_number bigint, PRIMARY KEY (sp_id, sector_number),
    upgrade_proof int NOT NULL,
    data_assigned boolean NOT NULL DEFAULT true,
    task_id_prove bigint,
    ${flags('failed after_encode after_prove')}
  );

  CREATE TABLE proofshare_meta (request_task_id bigint, ${flags('enabled')});
  CREATE TABLE proofshare_queue (
    service_id bigint, obtained_at timestamptz, PRIMARY KEY (service_id, obtained_at),
    request_cid text NOT NULL UNIQUE,
    compute_task_id bigint,
    ${flags('compute_done submit_done was_pow')}
  );
  CREATE TABLE proofshare_provider_payments (
    provider_id bigint, payment_nonce bigint, PRIMARY KEY (provider_id, payment_nonce),
    request_cid text NOT NULL,
    payment_cumulative_amount text NOT NULL,
    payment_signature bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
  );`;

function flags(names: string): string {
  return names
    .split(' ')
    .map((name) => `${name} boolean NOT NULL DEFAULT false`)
    .join(', ');
}

export const RECORDED_SCHEMA = 'curio-schema.json';

/** The whole tables, as recorded from a database after Curio's own migrations. */
export function recordedCurioSchema(): string {
  const { indexes, ...tables } = readSharedJson(RECORDED_SCHEMA);
  return Object.keys(tables)
    .flatMap((table) => [
      `CREATE TABLE ${table} (${tables[table].map(columnSql).join(', ')})`,
      ...indexes[table].map((index) => indexSql(table, index)),
    ])
    .join(';\n');
}

function columnSql({ column, type, nullable, default: initial }): string {
  if (initial?.startsWith('nextval')) return `${column} serial`;
  return `${column} ${type} ${nullable ? '' : 'NOT NULL'} DEFAULT ${initial}`;
}

function indexSql(table: string, { name, unique, columns, where }): string {
  const on = `${name} ON ${table} (${columns.join(', ')})`;
  return `CREATE ${unique ? 'UNIQUE' : ''} INDEX ${on} ${where ? `WHERE ${where}` : ''}`;
}
