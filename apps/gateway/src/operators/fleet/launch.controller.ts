import type { ReplyOf, RequestOf } from '@drover/api';
import { Bus, nullIfUnavailable, SUBJECTS, type LogEvent } from '@drover/bus';
import { Controller, type OnModuleDestroy } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Endpoint, OK } from '../../http/endpoint';
import { HttpError } from '../../http/errors';
import { Who, type Identity } from '../auth';
import { Commands } from '../commands';

/** A create call takes a second or two, but may have to wait for its turn. */
const RENTAL_WAIT_MS = 15_000;

const settlesTheCreate = ({ type }: Pick<LogEvent, 'type'>) =>
  type === 'drover.instance.rented' || type === 'drover.instance.killed';

/** Launches for an operator, and waits for vast.ai's id as vast-manager's callers expect. */
@Controller()
export class LaunchController implements OnModuleDestroy {
  private readonly waiting = new Set<AbortController>();

  constructor(
    private readonly bus: Bus,
    private readonly commands: Commands,
  ) {}

  @Endpoint('deploy')
  async deploy(request: RequestOf<'deploy'>, @Who() who: Identity): Promise<ReplyOf<'deploy'>> {
    const command = commandOf(request);
    const { uuid } = await this.commands.send('operator.launch', command, who);
    const rental = await this.rentalOf(uuid, `Offer ${command.offer_id}`, () =>
      this.bus.commands.send('operator.launch', command, { waitMs: 0, by: who.name }),
    );
    if (rental === null) {
      const message = 'The launch is recorded, and vast.ai has not answered yet. Do not repeat it.';
      return { ...OK, uuid, instance_id: 0, message };
    }
    const lost = rental.is_outbid ? ' It is outbid, and bills for its disk until it resumes.' : '';
    return { ...OK, uuid, instance_id: rental.id, message: `Rented instance ${rental.id}.${lost}` };
  }

  @Endpoint('approve')
  async approve({ id }: RequestOf<'approve'>, @Who() who: Identity): Promise<ReplyOf<'approve'>> {
    const receipt = await this.commands.run('operator.approve', { id }, who);
    if (receipt.kind === 'launch' && receipt.uuid !== null) {
      await this.rentalOf(receipt.uuid, `The offer of action ${id}`, () =>
        this.bus.commands.send('operator.approve', { id }, { waitMs: 0, by: who.name }),
      );
    }
    return receipt;
  }

  onModuleDestroy(): void {
    for (const wait of this.waiting) wait.abort();
  }

  /** Null if vast.ai has not answered in time. Throws if the launch has failed. */
  private async rentalOf(uuid: string, offer: string, repeat: () => Promise<unknown>) {
    await this.awaitCreate(uuid);
    // A create can be recorded as a rental and its kill. A repeat is answered only after both.
    await repeat().catch(nullIfUnavailable);

    const events = await this.bus.log.read({ uuid });
    const [first, next] = events.filter(settlesTheCreate);
    const failure = [first, next].find((event) => event && endedTheLaunch(event, first));
    if (failure?.type === 'drover.instance.killed') {
      const message = `${offer} was not rented as ${uuid}: ${failure.data.reason}`;
      throw new HttpError(409, message, { code: failure.data.cause });
    }
    if (first?.type !== 'drover.instance.rented') return null;
    const turn = events.findLast(({ type }) => /\.(outbid|resumed)$/.test(type));
    return { id: first.data.rental.vast_id, is_outbid: turn?.type === 'drover.instance.outbid' };
  }

  private async awaitCreate(uuid: string): Promise<void> {
    const wait = new AbortController();
    const timer = setTimeout(() => wait.abort(), RENTAL_WAIT_MS);
    this.waiting.add(wait);
    try {
      const from = { filter: SUBJECTS.instanceEvents(uuid), signal: wait.signal };
      for await (const batch of this.bus.log.stream.follow(from)) {
        if (batch.some(({ value }) => settlesTheCreate(value))) return;
      }
    } finally {
      clearTimeout(timer);
      this.waiting.delete(wait);
    }
  }
}

/** A kill before any rental, or because the rental that was made is of no use. */
const endedTheLaunch = (event: LogEvent, first: LogEvent | undefined): boolean =>
  event.type === 'drover.instance.killed' &&
  (event === first || event.data.cause === 'launch_failed');

function commandOf(request: RequestOf<'deploy'>) {
  const { offer_id, machine_id, bid, max_dph, min_rate, disk, reason, force } = request;
  const given = request['idempotency-key'];
  return {
    offer_id,
    reason,
    force,
    machine_id,
    bid: bid ?? undefined,
    max_dph: max_dph ?? undefined,
    min_rate: min_rate && min_rate > 0 ? min_rate : undefined,
    disk_gb: disk,
    key: `deploy:${given ?? randomUUID()}`,
  };
}
