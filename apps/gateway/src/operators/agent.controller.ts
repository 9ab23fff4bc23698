import type { RequestOf } from '@drover/api';
import { Bus, FleetReplica, SUBJECTS } from '@drover/bus';
import {
  isChangingBid,
  isLeaving,
  isLive,
  performanceReport,
  remedyFor,
  rfc3339,
  type ActionRecord,
  type Fleet,
} from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../http/endpoint';
import { notFound } from '../http/errors';
import { Who, type Identity } from './auth';
import { Commands } from './commands';
import { rangeOf } from './sources/paging';
import { Tables } from './sources/tables';
import { timeOrNull } from './times';

/** An action is on record as done once it is ordered, and vast.ai follows later. */
function isUnderWay(fleet: Fleet, { status, kind, uuid, bid }: ActionRecord): boolean {
  const instance = fleet.instances.get(uuid ?? '');
  if (status !== 'done' || !instance) return false;
  if (kind === 'launch') return isLive(instance) && !instance.rental;
  if (kind === 'raise_bid') return isChangingBid(instance) && instance.bid === bid;
  return kind === 'stop' && isLeaving(instance);
}

@Controller()
export class AgentController {
  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
    private readonly commands: Commands,
  ) {}

  @Endpoint('actions')
  async actions(filter: RequestOf<'actions'>) {
    const [stored, fleet] = await this.tables.read((model, seq) =>
      Promise.all([model.actions(filter), this.replica.waitFor(seq)]),
    );
    const actions = stored.map((action) => ({
      ...action,
      created_at: rfc3339(action.created_at),
      settled_at: timeOrNull(action.settled_at),
      under_way: isUnderWay(fleet, action),
    }));
    return { actions };
  }

  @Endpoint('reject')
  reject(action: RequestOf<'reject'>, @Who() who: Identity) {
    return this.commands.run('operator.reject', action, who);
  }

  /** The open ones come from the log, because one of them may say that the read model is down. */
  @Endpoint('alerts')
  async alerts({ include }: RequestOf<'alerts'>) {
    const cleared = include ? await this.tables.read((model) => model.clearedAlerts()) : [];
    const open = [...(await this.replica.waitFor()).alerts.values()]
      .sort((a, b) => b.id - a.id)
      .map((alert) => ({ ...alert, cleared_at: null }));
    const alerts = [...open, ...cleared].map((alert) => ({
      ...alert,
      raised_at: rfc3339(alert.raised_at),
      cleared_at: timeOrNull(alert.cleared_at),
      remedy: remedyFor(alert.key),
    }));
    return { alerts };
  }

  @Endpoint('ackAlert')
  ackAlert(alert: RequestOf<'ackAlert'>, @Who() who: Identity) {
    return this.commands.run('operator.ack_alert', alert, who);
  }

  @Endpoint('runs')
  async runs({ limit }: RequestOf<'runs'>) {
    const range = await rangeOf(this.bus.runs, { tail: limit, limit });
    const entries = range ? await this.bus.runs.read(range) : [];
    const byId = new Map(entries.map(({ value }) => [value.id, value]));
    return { runs: [...byId.values()].reverse() };
  }

  @Endpoint('run')
  async run({ id }: RequestOf<'run'>) {
    const entry = await this.bus.runs.last(SUBJECTS.run(id));
    if (!entry) throw notFound(`No run with the id ${id} is on record.`);
    return entry.value;
  }

  @Endpoint('perf')
  perf() {
    return this.tables.read(async (model) =>
      performanceReport({
        machines: await model.machines(),
        notes: await model.notes(),
        actions: await model.actions(),
      }),
    );
  }

  @Endpoint('diagnose')
  async diagnose({ uuid }: RequestOf<'diagnose'>) {
    const { finding } = await this.bus.queries.ask('agent.diagnose', { uuid });
    if (!finding) throw notFound(`No instance has the uuid ${uuid}.`);
    return { finding };
  }
}
