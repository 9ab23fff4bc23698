import { Bus } from '@drover/bus';
import { databaseUrl } from '@drover/config';
import { ReadModel } from '@drover/read-model';
import { Runtime } from '@drover/runtime';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';

@Injectable()
export class Tables implements OnApplicationShutdown {
  /** However far behind it may be. */
  readonly asTheyAre: ReadModel;

  constructor(
    private readonly bus: Bus,
    { config }: Runtime,
  ) {
    this.asTheyAre = new ReadModel(databaseUrl(config));
  }

  /** Reads once the tables hold every command that any gateway has acknowledged. */
  async read<T>(query: (model: ReadModel, seq: number) => Promise<T>): Promise<T> {
    const { seq } = await this.asTheyAre.reach(await this.bus.log.head());
    return query(this.asTheyAre, seq);
  }

  onApplicationShutdown(): Promise<void> {
    return this.asTheyAre.close();
  }
}
