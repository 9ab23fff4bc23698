import { DAY, type Instant } from '@drover/fleet';
import {
  IsNull,
  LessThanOrEqual,
  MoreThan,
  MoreThanOrEqual,
  type FindManyOptions,
  type FindOptionsWhere,
} from 'typeorm';
import { InstanceRow, rowKey } from '../database/rows';
import { Statements } from '../database/statements';
import { instanceAt, type InstanceRecord, type Revision } from '../projections/instances';
import type { Connection } from './connection';

/** Selects the instances that existed at some time within it. Either end may be open. */
export interface Period {
  from?: Instant;
  to?: Instant;
}

const PAGE = 1000;

/** Every list is in the order in which the log first names each instance. */
export class InstanceQueries {
  /** The last answer of `current`, by version. Between two calls, few instances change. */
  private known = new Map<string, InstanceRecord>();

  constructor(private readonly connection: Connection) {}

  /** Those that have not ended, or ended since a time. Callers share the records, and must not change them. */
  async current({ endedSince }: { endedSince?: Instant } = {}): Promise<InstanceRecord[]> {
    const list = (options: FindManyOptions<InstanceRow>) =>
      this.connection.rows(InstanceRow, ['key', 'version', 'first_seq'], options);
    // In this order, one that ends between the two queries is in both, and never in neither.
    const rows = await list({ where: { ended_at: IsNull() } });
    const ended =
      endedSince === undefined
        ? []
        : await list({ where: { ended_at: MoreThanOrEqual(endedSince) } });
    const wanted = [...new Map([...rows, ...ended].map((row) => [row.key, row])).values()];
    return this.load(wanted.sort((a, b) => a.first_seq - b.first_seq));
  }

  async lastEnded(count: number): Promise<InstanceRecord[]> {
    const rows = await this.connection.rows(InstanceRow, ['first_seq', 'body'], {
      where: { ended_at: MoreThanOrEqual(0) },
      order: { ended_at: 'DESC' },
      take: count,
    });
    return rows.sort((a, b) => a.first_seq - b.first_seq).map(({ body }) => parse(body));
  }

  /** All that existed in a period, or ever. In pages, since they may not fit in memory. */
  async *scan(period: Period = {}): AsyncGenerator<InstanceRecord[]> {
    for (let after = 0; ;) {
      const rows = await this.connection.rows(InstanceRow, ['first_seq', 'body'], {
        where: during(period).map((where) => ({ ...where, first_seq: MoreThan(after) })),
        order: { first_seq: 'ASC' },
        take: PAGE,
      });
      const last = rows.at(-1);
      if (last) yield rows.map(({ body }) => parse(body));
      if (!last || rows.length < PAGE) return;
      after = last.first_seq;
    }
  }

  /** What `current` would have given at a past time, within the limits of `instanceAt`. */
  async at(time: Instant, endedSince = time - DAY): Promise<InstanceRecord[]> {
    const rows = await this.connection.rows(InstanceRow, ['first_seq', 'body', 'revisions'], {
      where: during({ from: endedSince, to: time }),
    });
    return rows
      .sort((a, b) => a.first_seq - b.first_seq)
      .map(({ body, revisions }) =>
        instanceAt(parse(body), JSON.parse(revisions) as Revision[], time),
      );
  }

  async byUuid(uuid: string): Promise<InstanceRecord | null> {
    const where = { key: rowKey(uuid) };
    const [record] = await this.connection.bodies<InstanceRecord, InstanceRow>(InstanceRow, {
      where,
    });
    return record ?? null;
  }

  private async load(wanted: { key: string; version: string }[]): Promise<InstanceRecord[]> {
    const { known } = this;
    const missing = wanted.filter(({ version }) => !known.has(version)).map(({ key }) => key);
    const rows = await this.connection.read((manager) =>
      new Statements(manager, InstanceRow).select(missing, ['key', 'version', 'body']),
    );
    const fetched = new Map(rows.map((row) => [row.key, row]));
    const records = new Map<string, InstanceRecord>();
    for (const { key, version } of wanted) {
      const row = fetched.get(key);
      const record = row ? parse(row.body) : known.get(version);
      if (record) records.set(row?.version ?? version, record);
    }
    this.known = records;
    return [...records.values()];
  }
}

const parse = (body: string) => JSON.parse(body) as InstanceRecord;

function during({ from, to }: Period): FindOptionsWhere<InstanceRow>[] {
  const begun = to === undefined ? {} : { created_at: LessThanOrEqual(to) };
  if (from === undefined) return [begun];
  return [IsNull(), MoreThanOrEqual(from)].map((ended_at) => ({ ...begun, ended_at }));
}
