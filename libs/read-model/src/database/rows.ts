import 'reflect-metadata';
import { createHash } from 'node:crypto';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** Holds every JavaScript number, so that no id or time can overflow its column. */
const NumberColumn = () => Column('double precision', { nullable: true });

/**
 * An entity as JSON, beside the few numbers that it is looked up by. JSON escapes NUL and lone
 * surrogates, which PostgreSQL would refuse, so a host's text gets into no other column.
 */
export abstract class Row {
  @PrimaryColumn('text') key!: string;
  @Column('text') body!: string;
}

/** A plain key stays readable. Any other is hashed, as it may be too long or odd for an index. */
export function rowKey(key: string | number): string {
  const text = String(key);
  if (/^[\w-]{1,64}$/.test(text)) return text;
  return `#${createHash('sha256').update(JSON.stringify(text)).digest('hex')}`;
}

@Entity('drover_checkpoint')
export class CheckpointRow {
  @PrimaryColumn('text') key!: string;
  @Column('double precision') seq!: number;
  @Column('text', { nullable: true }) event_id!: string | null;
  /** Of the rules that folded the rows. */
  @Column('integer') format!: number;
}

@Entity('drover_overview')
export class OverviewRow extends Row {}

@Entity('drover_setting_changes')
export class SettingChangeRow extends Row {
  @NumberColumn() seq!: number;
  @NumberColumn() at!: number;
}

@Entity('drover_instances')
export class InstanceRow extends Row {
  /** Changes whenever the body does, so that a reader need not fetch one that it has. */
  @Column('text') version!: string;
  /** JSON: what each change replaced. */
  @Column('text') revisions!: string;
  @Index('drover_instances_vast_id') @NumberColumn() vast_id!: number | null;
  @Index('drover_instances_first_seq') @NumberColumn() first_seq!: number;
  @NumberColumn() created_at!: number;
  @Index('drover_instances_ended_at') @NumberColumn() ended_at!: number | null;
}

@Entity('drover_machines')
export class MachineRow extends Row {
  @NumberColumn() banned_at!: number | null;
}

@Entity('drover_notes')
export class NoteRow extends Row {
  @NumberColumn() id!: number;
  @NumberColumn() machine_id!: number;
}

@Entity('drover_alerts')
export class AlertRow extends Row {
  @NumberColumn() id!: number;
  @Index('drover_alerts_cleared_at') @NumberColumn() cleared_at!: number | null;
}

@Entity('drover_actions')
export class ActionRow extends Row {
  @Index('drover_actions_id') @NumberColumn() id!: number;
  @Index('drover_actions_status') @Column('text') status!: string;
}

@Entity('drover_instructions')
export class InstructionRow extends Row {
  @NumberColumn() id!: number;
}

export const TABLES = [
  OverviewRow,
  SettingChangeRow,
  InstanceRow,
  MachineRow,
  NoteRow,
  AlertRow,
  ActionRow,
  InstructionRow,
];

export const CHECKPOINT_KEY = 'projector';
export const OVERVIEW_KEY = 'fleet';
