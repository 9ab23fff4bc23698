import { tokenHash } from '@drover/config';
import {
  awaitsCreate,
  instancesWhere,
  isLive,
  MINUTE,
  SECOND,
  serviceAlertKey,
  type CommandInput,
  type CreateGrant,
  type CreateOutcome,
  type Fault,
  type Fleet,
  type Instance,
} from '@drover/fleet';
import { CALL_GAPS, type OfferCache, type RefusalCause } from '@drover/marketplace';
import { report, type Ports } from './ports';
import type { WorkerEnv } from './worker-env';
import { retryPause, Repeater, type Task } from './task';

const FAULTS: Record<RefusalCause, Fault | null> = {
  offer_gone: null,
  no_credit: 'account',
  key_rejected: 'account',
  invalid: 'launch',
};

/** A process that was paused for longer may be acting on a launch that has been written off. */
const GRANT_LASTS = 10 * SECOND;

/** A 429 holds up every other call too, so after one, creates keep their gap for this long. */
const SPACED_FOR = 15 * MINUTE;

const NO_CREDIT = 'create_refused';

/** Rents what has been launched, oldest first and one at a time, as vast.ai's rate limit wants. */
export class CreateTask implements Task {
  private readonly repeater: Repeater;
  private unreported: CommandInput<'market.created'> | null = null;
  private resumesAt = -Infinity;
  private postponedAt = -Infinity;

  constructor(
    private readonly ports: Ports,
    private readonly workerEnv: WorkerEnv,
    private readonly offers: Pick<OfferCache, 'forget'>,
  ) {
    this.repeater = new Repeater('Renting', ports, retryPause(ports));
  }

  async runDue(): Promise<void> {
    if (!this.unreported && !this.next()) return;
    await this.repeater.ifDue(async () => {
      await this.reportOutcome();
      for (let launch; (launch = this.next());) {
        await this.rent(launch.uuid);
        await this.reportOutcome();
      }
    });
  }

  private next(): Instance | undefined {
    const { replica, monotonic, isActive, wakeIn } = this.ports;
    const waitMs = this.resumesAt - monotonic();
    if (waitMs > 0) wakeIn(waitMs);
    if (waitMs > 0 || !isActive() || replica.fleet.frozen !== null) return undefined;
    return instancesWhere(replica.fleet, awaitsCreate).sort(
      (a, b) => a.created_at - b.created_at,
    )[0];
  }

  private async rent(uuid: string): Promise<void> {
    const { marketplace, replica, send, now, monotonic, newId, isActive } = this.ports;
    await marketplace.readyToCreate();
    if (!isActive()) return;

    const attempt = { uuid, attempt_id: newId() };
    const token = this.ports.newToken(uuid);
    const asked = { wall: now(), monotonic: monotonic() };
    // If the answer is lost, the attempt may be on record with nothing sent. This frees it again.
    this.unreported = { ...attempt, outcome: { status: 'postponed' } };
    const granted = await send('market.attempt', { ...attempt, token_sha256: tokenHash(token) });
    if (!granted.ok) this.unreported = null;
    const fleet = await replica.waitFor(granted.seq);
    if (!granted.ok) {
      // The refusal changed nothing, so asking again at once would get the same.
      if (this.next()?.uuid === uuid) throw new Error(granted.refusal.message);
      return;
    }
    // Only the wall clock counts the machine's sleep, and only the other cannot be set back.
    const waited = Math.max(now() - asked.wall, monotonic() - asked.monotonic);
    if (waited > GRANT_LASTS) throw new Error('The permission to rent came too late.');
    if (!isActive() || !isStillWanted(fleet, uuid)) return;

    this.unreported = null;
    const outcome = await this.create(uuid, token, granted.reply);
    this.unreported = outcome && { ...attempt, outcome };
  }

  /** Null if nobody can tell what came of it. A listing will show its label, or never will. */
  private async create(
    uuid: string,
    token: string,
    grant: CreateGrant,
  ): Promise<CreateOutcome | null> {
    const { min_rate, worker_mode, ...order } = grant;
    const env = this.workerEnv(token, min_rate, worker_mode);
    const outcome = await this.ports.marketplace.create({ ...order, env });
    const answeredAt = this.ports.monotonic();
    if (answeredAt < this.postponedAt + SPACED_FOR) this.resumesAt = answeredAt + CALL_GAPS.create;
    if (outcome.status === 'postponed') {
      this.postponedAt = answeredAt;
      this.resumesAt = answeredAt + Math.max(outcome.retry_at - this.ports.now(), CALL_GAPS.create);
      this.ports.warn(`Renting offer ${order.offer_id} has to wait: ${outcome.reason}`);
      return { status: 'postponed' };
    }
    if (outcome.status === 'refused') {
      if (outcome.cause === 'offer_gone') this.offers.forget(order.offer_id);
      if (outcome.cause === 'no_credit') this.alert(outcome.reason, uuid);
      return { status: 'refused', reason: outcome.reason, fault: FAULTS[outcome.cause] };
    }
    this.offers.forget(order.offer_id);
    if (outcome.status === 'created') this.clearAlert();
    if (outcome.status !== 'uncertain') return outcome;
    this.ports.warn(`Offer ${order.offer_id} may have been rented as ${uuid}: ${outcome.reason}`);
    return null;
  }

  /** A spending limit does not show in the account's credit. If this is lost, it recurs. */
  private alert(message: string, uuid: string): void {
    const alert = { key: NO_CREDIT, severity: 'warning' as const, message, subjects: [uuid] };
    this.ports.send('service.alert', alert).catch(() => undefined);
  }

  private clearAlert(): void {
    if (!this.ports.replica.fleet.alerts.has(serviceAlertKey(NO_CREDIT))) return;
    this.ports.send('service.clear_alert', { key: NO_CREDIT }).catch(() => undefined);
  }

  private async reportOutcome(): Promise<void> {
    if (!this.unreported) return;
    const { seq } = await report(this.ports, 'market.created', this.unreported);
    this.unreported = null;
    await this.ports.replica.waitFor(seq);
  }
}

function isStillWanted({ frozen, instances }: Fleet, uuid: string): boolean {
  const instance = instances.get(uuid);
  return frozen === null && instance !== undefined && isLive(instance);
}
