import { Bus, nullIfUnavailable, SUBJECTS, type AgentRun, type ObservedView } from '@drover/bus';
import type { Report } from '@drover/dispatch';
import {
  tallied,
  unrecordedOf,
  type Demand,
  type Instance,
  type Instant,
  type Rental,
} from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { groupBy } from '../group-by';

/** The last whole listing of the account. */
export interface Market {
  listed_at: Instant | null;
  rentals: ReadonlyMap<number, Rental>;
}

export interface AgentStatus {
  lastRun: AgentRun | null;
  answers: boolean;
}

export const NO_MARKET: Market = { listed_at: null, rentals: new Map() };

/** A view is worth more without a service's figures than late. */
const TIMEOUT = { timeoutMs: 2000 };

/** What services have observed, and the log does not hold. */
@Injectable()
export class Observations {
  private listing = { seq: 0, market: NO_MARKET };

  constructor(private readonly bus: Bus) {}

  async market(): Promise<Market> {
    if ((await this.bus.market.head()) === this.listing.seq) return this.listing.market;
    const entry = await this.bus.market.last(SUBJECTS.listing);
    if (!entry) return NO_MARKET;
    const rentals = new Map(entry.value.rentals.map((rental) => [rental.vast_id, rental]));
    this.listing = { seq: entry.seq, market: { listed_at: entry.value.started_at, rentals } };
    return this.listing.market;
  }

  async demand(): Promise<Demand | null> {
    return (await this.bus.demand.last(SUBJECTS.demand('*')))?.value ?? null;
  }

  /** Adds the results of the period under way, which the log gets only when that ends. */
  async withLatestResults<Record extends Instance>(records: Record[]): Promise<Record[]> {
    const [ofJobs, demand] = await Promise.all([
      records.some(({ jobs }) => jobs) ? this.unreportedResults() : null,
      records.some(({ node_tally }) => node_tally) ? this.demand() : null,
    ]);
    const nodes = groupBy(demand?.provers ?? [], ({ unrecorded }) => unrecorded?.uuid);
    const now = Date.now();
    return records.map((record) => {
      const ofNodes = nodes.get(record.uuid)?.flatMap((node) => unrecordedOf(record, node) ?? []);
      return (ofJobs?.get(record.uuid) ?? ofNodes ?? []).reduce<Record>(
        (latest, results) => ({ ...latest, ...tallied(latest, results, now) }),
        record,
      );
    });
  }

  private async unreportedResults() {
    const reports = ((await this.bus.checkpoints.last(SUBJECTS.unreported))?.value ??
      []) as Report[];
    const results = reports.flatMap((one) =>
      one.name === 'dispatcher.results' ? one.command : [],
    );
    return groupBy(results, ({ uuid }) => uuid);
  }

  async heartbeat(uuid: string) {
    return (await this.bus.telemetry.last(SUBJECTS.telemetry(uuid)))?.value ?? null;
  }

  /** A look that finds nothing to do leaves no run, so only a question shows that it is there. */
  async agent(): Promise<AgentStatus> {
    const [run, answer] = await Promise.all([
      this.bus.runs.last(SUBJECTS.run('*')),
      this.bus.queries.ask('agent.diagnose', { uuid: '' }, TIMEOUT).catch(nullIfUnavailable),
    ]);
    return { lastRun: run?.value ?? null, answers: answer !== null };
  }

  /** Null while the controller is away. */
  observed(uuid?: string): Promise<ObservedView | null> {
    return this.bus.queries.ask('controller.watch', { uuid }, TIMEOUT).catch(nullIfUnavailable);
  }

  /** Null while the provisioner is away. */
  launchSetup() {
    return this.bus.queries.ask('provisioner.setup', {}, TIMEOUT).catch(nullIfUnavailable);
  }
}
