import { rfc3339, SECOND } from '@drover/fleet';
import { z } from 'zod';
import type { RawRow } from './tables';

/** The row cannot be imported at all. */
export class UnusableRow extends Error {}

/** SQLite stores any value in any column. A reading is null if the value is not of its kind. */
export interface Kind<T> {
  name: string;
  read(text: string): T | null;
}

const numeric = (name: string, fits: (value: number) => boolean): Kind<number> => ({
  name,
  read: (text) => (/^\s*\d/.test(text) && fits(Number(text)) ? Number(text) : null),
});
export const amount = numeric('a number from 0 up', Number.isFinite);
export const whole = numeric('a whole number from 0 up', Number.isSafeInteger);

export const matching = (name: string, pattern: RegExp): Kind<string> => ({
  name,
  read: (text) => (pattern.test(text.trim()) ? text.trim() : null),
});

export const oneOf = <T extends string>(choices: readonly T[]): Kind<T> => ({
  name: `one of ${choices.join(', ')}`,
  read: (text) => choices.find((choice) => choice === text.trim()) ?? null,
});

const TIME = /^([12]\d{3}-\d\d-\d\d)[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?$/;

/** SQLite's own form, which is UTC; those that Go's driver writes; and epoch seconds. */
export const time: Kind<string> = {
  name: 'a time',
  read(text) {
    if (/^\d{10}$/.test(text)) return rfc3339(Number(text) * SECOND);
    const [, day = '', clock = '', zone = 'Z'] = TIME.exec(text.trim()) ?? [];
    const at = Date.parse(`${day}T${clock}${zone}`);
    // Date.parse would take the 30th of February for a day in March.
    return at >= 0 && z.iso.date().safeParse(day).success ? rfc3339(at) : null;
  },
};

const LONGEST_QUOTE = 40;

/** Reads one row, and remarks on every value that it cannot take as it is. */
export class Cells {
  readonly remarks: string[] = [];

  constructor(private readonly row: RawRow) {}

  /** Null for an absent column too. */
  raw(column: string): string | null {
    const value = this.row[column] as string | number | Buffer | null | undefined;
    const text = value?.toString() ?? '';
    return text === '' ? null : text;
  }

  required<T>(column: string, kind: Kind<T>): T {
    const value = kind.read(this.raw(column) ?? '');
    if (value === null) throw new UnusableRow(this.problem(column, kind));
    return value;
  }

  optional<T>(column: string, kind: Kind<T>): T | null {
    const text = this.raw(column);
    const value = text === null ? null : kind.read(text);
    if (text !== null && value === null) {
      this.remarks.push(`${this.problem(column, kind)}, so it is left empty`);
    }
    return value;
  }

  withFallback<T extends string | number>(column: string, kind: Kind<T>, fallback: T): T {
    const value = kind.read(this.raw(column) ?? '');
    // A column that the file lacks is remarked on once, and not for each row.
    if (value === null && column in this.row) {
      this.remarks.push(`${this.problem(column, kind)}, so ${fallback} is used`);
    }
    return value ?? fallback;
  }

  text(column: string, longest = 256): string | null {
    const text = this.raw(column);
    if (text === null || text.length <= longest) return text;
    this.remarks.push(`${column} is cut from ${text.length} characters to ${longest}`);
    return text.slice(0, longest).replace(/\p{Surrogate}$/u, '');
  }

  quoted(column: string): string {
    const text = this.raw(column) ?? '';
    return `"${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}"`;
  }

  private problem(column: string, kind: Kind<unknown>): string {
    return this.raw(column) === null
      ? `${column} is empty`
      : `${column} ${this.quoted(column)} is not ${kind.name}`;
  }
}
