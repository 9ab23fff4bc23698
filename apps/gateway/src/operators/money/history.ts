import type { Costs, ReplyOf, RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { DAY, SECOND } from '@drover/fleet';
import type { Period } from '@drover/read-model';
import { Injectable } from '@nestjs/common';
import { Failure } from '../../http/failure';
import { Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { costsOf, wasBilled, type Billed } from './costs';
import { Series } from './series';

/**
 * Answers about long stretches of the past, which are read page by page. A scan has no end, since
 * an adopted rental was billed before its record began.
 */
@Injectable()
export class History {
  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
    private readonly observations: Observations,
  ) {}

  costs(period: Period): Promise<Costs> {
    return this.tables.read(async (model) => {
      const billed: Billed[] = [];
      for await (const page of model.instances.scan({ from: period.from })) {
        for (const record of page) if (wasBilled(record)) billed.push(record);
      }
      return costsOf(await this.observations.withLatestResults(billed), Date.now(), period);
    });
  }

  series(asked: RequestOf<'series'>): Promise<ReplyOf<'series'>> {
    return this.tables.read(async (model) => {
      const to = Math.min(asked.to ?? Infinity, Date.now());
      const from = asked.from ?? to - DAY;
      if (from >= to) throw new Failure(400, 'from: must be in the past, and before to');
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
}
