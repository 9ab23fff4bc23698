import type { FleetView, InstanceView, RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import {
  billOf,
  capacityOf,
  DAY,
  mayBeBilling,
  proofsOf,
  rfc3339,
  sum,
  type Fleet,
  type Instance,
} from '@drover/fleet';
import type { ReadModel } from '@drover/read-model';
import { Controller, type StreamableFile } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { Endpoint } from '../../http/endpoint';
import { notFound } from '../../http/errors';
import { badHosts } from '../machines.controller';
import { sumOfKnown } from '../money/costs';
import { Logs } from '../sources/logs';
import { NO_MARKET, Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { findKilled } from './killed';
import { endedByName, lookUp } from './lookup';
import { fleetRow, foreignRentals, listedRental, restOfAccount } from './rows';
import { dashboardOf, statusOf } from './vast-manager';

/** vast-manager's page asks every few seconds. /status has all the rest. */
const ENDED_ON_DASHBOARD = 1000;

@Controller()
export class FleetController {
  /** Callers that read all of history take turns. */
  private readonly historyLock = new Mutex();
  private lastEnded: { of: Fleet['ended']; records: Instance[] } | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly observations: Observations,
    private readonly logs: Logs,
    private readonly replica: FleetReplica,
  ) {}

  @Endpoint('fleet')
  fleet({ at }: RequestOf<'fleet'>): Promise<FleetView> {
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
      const context = { now, settings, market, observed };
      return {
        instances: records.map((record) => fleetRow(record, context)).reverse(),
        ...restOfAccount(foreignRentals(records, market), this.replica.fleet.id),
        ...capacityOf(rateHistory, records),
        target_proofs_hr: settings.target_proofs_hr,
        total_dph: sum(records.filter(mayBeBilling).map(({ dph }) => dph)),
        at: rfc3339(now),
        seq,
      };
    });
  }

  @Endpoint('killed')
  killed(wanted: RequestOf<'killed'>) {
    return this.tables.read((model) =>
      this.historyLock.runExclusive(() => findKilled(model, wanted)),
    );
  }

  @Endpoint('instance')
  async instance({ uuid }: RequestOf<'instance'>): Promise<InstanceView> {
    const stored = await this.tables.read((model) => model.instances.byUuid(uuid));
    if (!stored) throw notFound(`No instance has the uuid ${uuid}.`);
    const [record = stored] = await this.observations.withLatestResults([stored]);
    const [settings, market, observed, heartbeat] = await Promise.all([
      this.tables.unsynced.settings(),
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
      billed_usd: sumOfKnown((record.ledger.charges ?? []).map(({ usd }) => usd)),
    };
  }

  @Endpoint('roster')
  async roster({ prefix }: RequestOf<'roster'>) {
    const found = lookUp(await this.replica.waitFor(), prefix);
    if (!prefix || found.instances.length + found.ended.length > 0) return found;
    // Commands go on without the read model.
    const ended = await this.tables.read((model) => endedByName(model, prefix)).catch(() => []);
    return { instances: [], ended };
  }

  @Endpoint('instanceLogs')
  instanceLogs(wanted: RequestOf<'instanceLogs'>) {
    return this.logs.tail(wanted);
  }

  @Endpoint('instanceLogFile')
  instanceLogFile({ uuid }: RequestOf<'instanceLogFile'>) {
    return this.logs.file(uuid);
  }

  @Endpoint('cuzkStatus')
  async cuzkStatus({ uuid }: RequestOf<'cuzkStatus'>) {
    const cuzk = (await this.observations.heartbeat(uuid))?.cuzk;
    if (!cuzk) throw notFound(`The uuid ${uuid} has no heartbeat with cuzk's status.`);
    return cuzk;
  }

  @Endpoint('status')
  status(): Promise<StreamableFile> {
    return this.tables.read((model) =>
      this.historyLock.runExclusive(() => statusOf(model.instances.scan())),
    );
  }

  @Endpoint('dashboard')
  async dashboard(): Promise<StreamableFile> {
    const [fleet, market, linesOf] = await Promise.all([
      this.replica.waitFor(),
      this.observations.market(),
      this.logs.lineCounts(),
    ]);
    const [ended, bans] = await this.tables.read((model) =>
      Promise.all([this.latelyEnded(fleet, model), model.bans()]),
    );
    const instances = [...fleet.instances.values(), ...ended];
    return dashboardOf({ instances, bad_hosts: badHosts(bans), market, linesOf, now: Date.now() });
  }

  /** The tables are asked only once another instance has ended. */
  private async latelyEnded({ ended, instances }: Fleet, model: ReadModel): Promise<Instance[]> {
    const known =
      this.lastEnded?.of === ended
        ? this.lastEnded
        : { of: ended, records: await model.instances.lastEnded(ENDED_ON_DASHBOARD) };
    this.lastEnded = known;
    return known.records.filter(({ uuid }) => !instances.has(uuid));
  }
}
