import type { Costs, ReplyOf, RequestOf } from '@drover/api';
import { Bus, messageOf, type Earnings } from '@drover/bus';
import { DAY, MINUTE, SECOND, type Instant } from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { Controller, StreamableFile } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Endpoint } from '../../http/endpoint';
import { HttpError } from '../../http/errors';
import { Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { costsOf, periodOf, wasBilled, type Billed } from './costs';
import { costsCsv } from './csv';
import { marketOf } from './kinds';
import { Series } from './series';

/**
 * Answers about long stretches of the past, which are read page by page. A scan has no end, since
 * an adopted rental was billed before its record began.
 */
@Controller()
export class MoneyController {
  /** An open page asks every few seconds, and Curio's database has other work to do. */
  private readonly earnings = new LRUCache<string, Promise<Earnings>>({ max: 20, ttl: MINUTE });

  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
    private readonly observations: Observations,
  ) {}

  @Endpoint('costs')
  async costs({ format, by, ...period }: RequestOf<'costs'>) {
    const costs = await this.costsIn(periodOf(period));
    if (format === 'json') return costs;
    return new StreamableFile(Buffer.from(costsCsv(costs, by)), {
      type: 'text/csv; charset=utf-8',
      disposition: `attachment; filename="drover-costs-by-${by}.csv"`,
    });
  }

  @Endpoint('series')
  series(asked: RequestOf<'series'>): Promise<ReplyOf<'series'>> {
    return this.tables.read(async (model) => {
      const to = Math.min(asked.to ?? Infinity, Date.now());
      const from = asked.from ?? to - DAY;
      if (from >= to) throw new HttpError(400, 'from: must be in the past, and before to');
      const series = new Series(from, to, asked.points);

      const rateHistory = await model.rateHistory();
      for await (const page of model.instances.scan({ from })) {
        for (const record of page) series.addInstance(record, rateHistory);
      }
      const staleMs = (await model.settings()).demand_stale_s * SECOND;
      for await (const batch of this.bus.demand.scan({ since: Math.max(0, from - staleMs) })) {
        for (const { value } of batch) series.addDemand(value, staleMs);
      }
      return { step_s: series.stepMs / SECOND, points: series.points };
    });
  }

  private async costsIn(period: Period): Promise<Costs> {
    const { costs, fil_usd } = await this.tables.read(async (model) => {
      const billed: Billed[] = [];
      for await (const page of model.instances.scan({ from: period.from })) {
        for (const record of page) if (wasBilled(record)) billed.push(record);
      }
      const costs = costsOf(await this.observations.withLatestResults(billed), Date.now(), period);
      return { costs, fil_usd: (await model.settings()).fil_usd };
    });
    const sold = costs.by_kind.find(({ kind }) => kind === 'market');
    const from = period.from ?? Date.parse(costs.by_day[0]?.day ?? '');
    return {
      ...costs,
      market: sold ? marketOf(sold, await this.earningsIn(from, period.to), fil_usd) : null,
    };
  }

  private earningsIn(from: Instant, to: Instant | undefined): Promise<Earnings> {
    const key = `${from} ${to ?? 'now'}`;
    const earned =
      this.earnings.get(key) ??
      this.bus.queries
        .ask('demand.earnings', { from, to: to ?? Date.now() }, { timeoutMs: 10 * SECOND })
        .catch((error: unknown) => ({ unknown: messageOf(error) }));
    if (!this.earnings.has(key)) this.earnings.set(key, earned);
    return earned;
  }
}
