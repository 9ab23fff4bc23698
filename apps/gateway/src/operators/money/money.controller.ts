import type { Costs, ReplyOf, RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { DAY, SECOND } from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { Controller, StreamableFile } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { HttpError } from '../../http/errors';
import { Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { costsOf, periodOf, wasBilled, type Billed } from './costs';
import { costsCsv } from './csv';
import { Series } from './series';

/**
 * Answers about long stretches of the past, which are read page by page. A scan has no end, since
 * an adopted rental was billed before its record began.
 */
@Controller()
export class MoneyController {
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

  private costsIn(period: Period): Promise<Costs> {
    return this.tables.read(async (model) => {
      const billed: Billed[] = [];
      for await (const page of model.instances.scan({ from: period.from })) {
        for (const record of page) if (wasBilled(record)) billed.push(record);
      }
      return costsOf(await this.observations.withLatestResults(billed), Date.now(), period);
    });
  }
}
