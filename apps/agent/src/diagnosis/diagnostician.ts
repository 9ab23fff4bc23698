import { HOUR, isLive, type EventData, type Finding, type Instant } from '@drover/fleet';
import type { Model } from '../model/model';
import type { FleetAccess } from '../ports';
import { dossierOf, type Dossier } from './dossier';
import { isConclusive, recognise } from './signatures';
import { consult } from './sub-agent';
import { monotonicAt } from '../run/monotonic';

/** When workers die by the dozen, the cause is a common one, and a few readings will show it. */
const POST_MORTEMS_PER_HOUR = 6;

/** Nobody wanted it, and its reason tells how it was noticed rather than why it happened. */
export const isUnexplained = ({ cause, fault }: EventData<'drover.instance.killed'>): boolean =>
  cause === 'disappeared' || (fault === 'machine' && cause !== 'bench_failed');

/** Finds out what ails an instance, and records it. Only here are a host's logs read. */
export class Diagnostician {
  private consulted: Instant[] = [];

  constructor(
    private readonly access: FleetAccess,
    private readonly model: Model | null,
  ) {}

  /** On request. Null if there is no such instance. Once the signal aborts, signatures decide. */
  diagnose(uuid: string, signal: AbortSignal): Promise<Finding | null> {
    return this.examine(uuid, signal, () => true);
  }

  /** After a death. The model is asked only about one that no signature explains. */
  postMortem(uuid: string, signal: AbortSignal): Promise<Finding | null> {
    return this.examine(uuid, signal, (recognised, now) => {
      this.consulted = this.consulted.filter((at) => now - at < HOUR);
      if (isConclusive(recognised) || this.consulted.length >= POST_MORTEMS_PER_HOUR) return false;
      this.consulted.push(now);
      return true;
    });
  }

  private async examine(
    uuid: string,
    signal: AbortSignal,
    isWorthAsking: (recognised: Finding, now: Instant) => boolean,
  ): Promise<Finding | null> {
    const dossier = dossierOf(await this.access.traces(uuid));
    if (!dossier) return null;
    const { fleet, now } = await this.access.observe();
    let finding = recognise(dossier);
    if (this.model && isWorthAsking(finding, monotonicAt({ fleet, now }))) {
      const budget = fleet.settings.context_tokens;
      const opinion = await consult(this.model, dossier, { budget, signal });
      if ('finding' in opinion && improves(opinion.finding, finding, dossier))
        finding = opinion.finding;
    }
    await this.access.send('agent.finding', { uuid, finding });
    return finding;
  }
}

/** A log line can talk a model round, but not a signature. */
function improves(opinion: Finding, recognised: Finding, { instance }: Dossier): boolean {
  if (isConclusive(recognised))
    return opinion.cause === recognised.cause && opinion.evidence.length > 0;
  return opinion.cause !== 'unknown' && (opinion.cause !== 'healthy' || isLive(instance));
}
