import type { Dashboard, FleetView, InstanceView } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import {
  billOf,
  capacityOf,
  DAY,
  mayBeBilling,
  proofsOf,
  rfc3339,
  sum,
  type Instant,
} from '@drover/fleet';
import type { InstanceRecord } from '@drover/read-model';
import { Injectable, type StreamableFile } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { notFound } from '../../http/failure';
import { badHosts } from '../machines/shapes';
import { Logs } from '../sources/logs';
import { NO_MARKET, Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { fleetRow, listedRental, restOfAccount, strangers } from './rows';
import { statusOf } from './status';
import { dashboardOf } from './vast-manager';

/** vast-manager's page asks every few seconds. /status has all the rest. */
const ENDED_ON_DASHBOARD = 1000;

@Injectable()
export class FleetViews {
  private readonly statusTurn = new Mutex();

  constructor(
    private readonly tables: Tables,
    private readonly observations: Observations,
    private readonly logs: Logs,
    private readonly replica: FleetReplica,
  ) {}

  fleet(at?: Instant): Promise<FleetView> {
    return this.tables.read(async (model, seq) => {
      const isPast = at !== undefined && at < Date.now();
      const now = isPast ? at : Date.now();
      const [records, settings, market, observed] = await Promise.all([
        isPast
          ? model.instances.at(now)
          : model.instances
              .current({ endedSince: now - DAY })
              .then((current) => this.observations.withLatestResults(current)),
        model.settings(isPast ? now : undefined),
        isPast ? NO_MARKET : this.observations.market(),
        isPast ? null : this.observations.observed(),
      ]);
      const rateHistory = await model.rateHistory(records.map(({ machine_id }) => machine_id));
      const surroundings = { now, settings, market, observed };
      return {
        instances: records.map((record) => fleetRow(record, surroundings)).reverse(),
        ...restOfAccount(strangers(records, market), this.replica.fleet.id),
        ...capacityOf(rateHistory, records),
        target_proofs_hr: settings.target_proofs_hr,
        total_dph: sum(records.filter(mayBeBilling).map(({ dph }) => dph)),
        at: rfc3339(now),
        seq,
      };
    });
  }

  async instance(uuid: string): Promise<InstanceView> {
    const stored = await this.record(uuid);
    const [record = stored] = await this.observations.withLatestResults([stored]);
    const [settings, market, observed, heartbeat] = await Promise.all([
      this.tables.asTheyAre.settings(),
      this.observations.market(),
      this.observations.observed(uuid),
      this.observations.heartbeat(uuid),
    ]);
    const now = Date.now();
    const { auth, launch, rental, kill, usage, finding } = record;
    return {
      ...fleetRow(record, { now, settings, market, observed }),
      ...{ auth, launch, rental, finding, heartbeat },
      usage: { ...usage, proofs: proofsOf(record) },
      listing: listedRental(record, market) ?? null,
      kill: kill && { ...kill, at: rfc3339(kill.at) },
      bill: billOf(record, now),
    };
  }

  /** Throws 404. */
  async record(uuid: string): Promise<InstanceRecord> {
    const record = await this.tables.read((model) => model.instances.byUuid(uuid));
    if (!record) throw notFound(`No instance has the uuid ${uuid}.`);
    return record;
  }

  async cuzkStatus(uuid: string): Promise<Record<string, unknown>> {
    const cuzk = (await this.observations.heartbeat(uuid))?.cuzk;
    if (!cuzk) throw notFound(`The uuid ${uuid} has no heartbeat with cuzk's status.`);
    return cuzk;
  }

  /** It covers all of history, so callers take turns. */
  status(): Promise<StreamableFile> {
    return this.tables.read((model) =>
      this.statusTurn.runExclusive(() => statusOf(model.instances.scan())),
    );
  }

  dashboard(): Promise<Dashboard> {
    return this.tables.read(async (model) => {
      const [instances, bans, market, linesOf] = await Promise.all([
        model.instances.current({ endedSince: 0, mostEnded: ENDED_ON_DASHBOARD }),
        model.bans(),
        this.observations.market(),
        this.logs.lineCounts(),
      ]);
      return dashboardOf({
        instances,
        bad_hosts: badHosts(bans),
        market,
        linesOf,
        now: Date.now(),
      });
    });
  }
}
