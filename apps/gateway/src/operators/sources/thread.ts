import type { Page, ThreadLine } from '@drover/api';
import { Bus, pause, SUBJECTS, type Checkpoint } from '@drover/bus';
import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Orders } from '../orders';
import { rangeOf } from './paging';

/** For the notifier to catch up. After that, the thread is read as it is. */
const PATIENCE_MS = 3000;

@Injectable()
export class Thread {
  constructor(
    private readonly bus: Bus,
    private readonly orders: Orders,
  ) {}

  async page(page: Page): Promise<ThreadLine[]> {
    await this.awaitNotifier();
    return this.read(page);
  }

  /** Answers once the message is in the thread, unless the notifier is away. */
  async say(text: string): Promise<{ id: number; seq: number | null }> {
    const after = await this.bus.thread.head();
    const { id } = await this.orders.send('operator.instruct', { text, key: randomUUID() });
    await this.awaitNotifier();
    const said = (await this.read({ after })).find(
      ({ event }) => event?.type === 'drover.instruction.given' && event.subject === String(id),
    );
    return { id, seq: said?.seq ?? null };
  }

  /** The last event that the notifier has dealt with. */
  async toldUpTo(): Promise<number> {
    const [entry, bookmark] = await Promise.all([
      this.bus.thread.last(SUBJECTS.thread('notifier')),
      this.bus.checkpoints.last(SUBJECTS.checkpoint('notifier', 'thread')),
    ]);
    const place = bookmark?.value as { value?: Checkpoint } | undefined;
    return Math.max(entry?.value.event?.seq ?? 0, place?.value?.seq ?? 0);
  }

  private async awaitNotifier(): Promise<void> {
    const head = await this.bus.log.head();
    const began = performance.now();
    while ((await this.toldUpTo()) < head) {
      const waited = performance.now() - began;
      if (waited > PATIENCE_MS) return;
      await pause(2 + waited / 4);
    }
  }

  private async read(page: Partial<Page>): Promise<ThreadLine[]> {
    const range = await rangeOf(this.bus.thread, page);
    const entries = range ? await this.bus.thread.read(range) : [];
    return entries.map(({ seq, value }) => ({ seq, ...value }));
  }
}
