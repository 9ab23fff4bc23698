import { inBackground, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { pingEveryMinute } from './ping';
import { Courier } from './webhook/courier';

/** Keeps in touch with whichever addresses are configured. */
@Injectable()
export class Outside implements OnModuleInit, OnModuleDestroy {
  private readonly loops: Loop[] = [];

  constructor(private readonly runtime: Runtime) {}

  onModuleInit(): void {
    const { DROVER_WEBHOOK_URL, DROVER_PING_URL } = this.runtime.config;
    if (DROVER_PING_URL) this.loops.push(pingEveryMinute(this.runtime, DROVER_PING_URL));
    if (DROVER_WEBHOOK_URL) {
      const courier = new Courier(this.runtime, DROVER_WEBHOOK_URL);
      this.loops.push(inBackground((signal) => courier.run(signal)));
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
  }
}
