import type { RequestOf } from '@drover/api';
import { Controller, StreamableFile } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { costsCsv } from './csv';
import { History } from './history';
import { periodOf } from './period';

@Controller()
export class MoneyController {
  constructor(private readonly history: History) {}

  @Endpoint('costs')
  async costs({ format, by, ...period }: RequestOf<'costs'>) {
    const costs = await this.history.costs(periodOf(period));
    if (format === 'json') return costs;
    return new StreamableFile(Buffer.from(costsCsv(costs, by)), {
      type: 'text/csv; charset=utf-8',
      disposition: `attachment; filename="drover-costs-by-${by}.csv"`,
    });
  }

  @Endpoint('series')
  series(period: RequestOf<'series'>) {
    return this.history.series(period);
  }
}
