import { HOUR, isLive, isOutbid, type EventData, type Finding, type Instant } from '@drover/fleet';
import { monotonicAt } from '../clock';
import { dailyAllowance, tokensUsedUp } from '../model/allowance';
import type { Model } from '../model/model';
import type { FleetAccess } from '../ports';
import { historyOf, type InstanceHistory } from './history';
import { isConclusive, recognise } from './signatures';
import { askModel } from './sub-agent';

/** When workers die by the dozen, the cause is a common one, and a few readings will show it. */
const POST_MORTEMS_PER_HOUR = 6;

/** Nobody wanted it, and its reason tells how it was noticed rather than why it happened. */
export const isUnexplained = ({ cause, fault }: EventData<'drover.instance.killed'>): boolean =>
  cause === 'disappeared' || (fault === 'machine' && cause !== 'bench_failed');

/** Finds out what is wrong with an instance, and records it. Only here are a host's logs read. */
export class Diagnoser {
  private askedAt: Instant[] = [];

  constructor(
    private readonly access: FleetAccess,
    private readonly model: Model | null,
  ) {}

  /** The same, recording its findings through that access. */
  through(access: FleetAccess): Diagnoser {
    return new Diagnoser(access, this.model);
  }

  /** On request. Null if there is no such instance. Once the signal aborts, signatures decide. */
  diagnose(uuid: string, signal: AbortSignal): Promise<Finding | null> {
    return this.run(uuid, signal, () => true);
  }

  /** After a death. The model is asked only about one that no signature explains. */
  postMortem(uuid: string, signal: AbortSignal): Promise<Finding | null> {
    return this.run(uuid, signal, (recognised, now) => {
      this.askedAt = this.askedAt.filter((at) => now - at < HOUR);
      if (isConclusive(recognised) || this.askedAt.length >= POST_MORTEMS_PER_HOUR) return false;
      this.askedAt.push(now);
      return true;
    });
  }

  private async run(
    uuid: string,
    signal: AbortSignal,
    isWorthAsking: (recognised: Finding, now: Instant) => boolean,
  ): Promise<Finding | null> {
    const history = historyOf(await this.access.traces(uuid));
    if (!history) return null;
    const { fleet, now } = await this.access.observe();
    let finding = recognise(history);
    if (
      this.model &&
      !tokensUsedUp({ fleet, now }) &&
      !isOutbid(history.instance) &&
      isWorthAsking(finding, monotonicAt({ fleet, now }))
    ) {
      const [budget, allowance] = [fleet.settings.context_tokens, dailyAllowance(this.access)];
      const opinion = await askModel(this.model, history, { budget, allowance, signal });
      if ('finding' in opinion && improves(opinion.finding, finding, history))
        finding = opinion.finding;
    }
    await this.access.send('agent.finding', { uuid, finding });
    return finding;
  }
}

/** A log line can mislead a model, but not a signature. */
function improves(opinion: Finding, recognised: Finding, { instance }: InstanceHistory): boolean {
  if (isConclusive(recognised))
    return opinion.cause === recognised.cause && opinion.evidence.length > 0;
  return opinion.cause !== 'unknown' && (opinion.cause !== 'healthy' || isLive(instance));
}
