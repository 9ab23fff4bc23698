import type { Page, RequestOf, ThreadLine } from '@drover/api';
import { Bus, pause, SUBJECTS, type Checkpoint } from '@drover/bus';
import { rfc3339 } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Endpoint, OK } from '../http/endpoint';
import { Who, type Identity } from './auth';
import { Commands } from './commands';
import { rangeOf } from './sources/paging';
import { Tables } from './sources/tables';

/** For the notifier to catch up. After that, the thread is read as it is. */
const NOTIFIER_WAIT_MS = 3000;

/** The last event that the notifier has dealt with. */
export async function notifierSeq(bus: Bus): Promise<number> {
  const [entry, checkpoint] = await Promise.all([
    bus.thread.last(SUBJECTS.thread('notifier')),
    bus.checkpoints.last(SUBJECTS.checkpoint('notifier', 'thread')),
  ]);
  const place = checkpoint?.value as { value?: Checkpoint } | undefined;
  return Math.max(entry?.value.event?.seq ?? 0, place?.value?.seq ?? 0);
}

@Controller()
export class ThreadController {
  constructor(
    private readonly bus: Bus,
    private readonly tables: Tables,
    private readonly commands: Commands,
  ) {}

  @Endpoint('thread')
  async page(page: RequestOf<'thread'>) {
    await this.awaitNotifier();
    return { entries: await this.read(page) };
  }

  /** Answers once the message is in the thread, unless the notifier is away. */
  @Endpoint('say')
  async say({ text }: RequestOf<'say'>, @Who() who: Identity) {
    const after = await this.bus.thread.head();
    const { id } = await this.commands.send('operator.instruct', { text, key: randomUUID() }, who);
    await this.awaitNotifier();
    const said = (await this.read({ after })).find(
      ({ event }) => event?.type === 'drover.instruction.given' && event.subject === String(id),
    );
    return { ...OK, id, seq: said?.seq ?? null };
  }

  @Endpoint('instructions')
  async instructions() {
    const given = await this.tables.read((model) => model.instructions());
    return {
      instructions: given.map(({ id, text, created_at }) => ({
        id,
        text,
        created_at: rfc3339(created_at),
      })),
    };
  }

  @Endpoint('withdraw')
  withdraw(instruction: RequestOf<'withdraw'>, @Who() who: Identity) {
    return this.commands.run('operator.withdraw', instruction, who);
  }

  private async awaitNotifier(): Promise<void> {
    const head = await this.bus.log.head();
    const began = performance.now();
    while ((await notifierSeq(this.bus)) < head) {
      const waited = performance.now() - began;
      if (waited > NOTIFIER_WAIT_MS) return;
      await pause(2 + waited / 4);
    }
  }

  private async read(page: Partial<Page>): Promise<ThreadLine[]> {
    const range = await rangeOf(this.bus.thread, page);
    const entries = range ? await this.bus.thread.read(range) : [];
    return entries.map(({ seq, value }) => ({ seq, ...value }));
  }
}
