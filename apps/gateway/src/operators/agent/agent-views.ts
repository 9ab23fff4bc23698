import type { ActionView, AlertView, RequestOf, RunView } from '@drover/api';
import { Bus, FleetReplica, SUBJECTS } from '@drover/bus';
import { performanceReport, rfc3339, type Finding } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { notFound } from '../../http/failure';
import { rangeOf } from '../sources/paging';
import { Tables } from '../sources/tables';
import { timeOrNull } from '../times';

@Injectable()
export class AgentViews {
  constructor(
    private readonly tables: Tables,
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {}

  async actions(filter: RequestOf<'actions'>): Promise<ActionView[]> {
    const actions = await this.tables.read((model) => model.actions(filter));
    return actions.map((action) => ({
      ...action,
      created_at: rfc3339(action.created_at),
      settled_at: timeOrNull(action.settled_at),
    }));
  }

  /** The open ones come from the log, because one of them may say that the read model is down. */
  async alerts({ include }: RequestOf<'alerts'>): Promise<AlertView[]> {
    const cleared = include ? await this.tables.read((model) => model.clearedAlerts()) : [];
    const open = [...(await this.replica.waitFor()).alerts.values()]
      .sort((a, b) => b.id - a.id)
      .map((alert) => ({ ...alert, cleared_at: null }));
    return [...open, ...cleared].map((alert) => ({
      ...alert,
      raised_at: rfc3339(alert.raised_at),
      cleared_at: timeOrNull(alert.cleared_at),
    }));
  }

  async runs(tail: number): Promise<RunView[]> {
    const range = await rangeOf(this.bus.runs, { tail, limit: tail });
    const entries = range ? await this.bus.runs.read(range) : [];
    return [...new Map(entries.map(({ value }) => [value.id, value])).values()].reverse();
  }

  async run(id: string): Promise<RunView> {
    const entry = await this.bus.runs.last(SUBJECTS.run(id));
    if (!entry) throw notFound(`No run with the id ${id} is on record.`);
    return entry.value;
  }

  performance(): Promise<string> {
    return this.tables.read(async (model) =>
      performanceReport({
        machines: await model.machines(),
        notes: await model.notes(),
        actions: await model.actions(),
      }),
    );
  }

  async diagnose(uuid: string): Promise<Finding> {
    const { finding } = await this.bus.queries.ask('agent.diagnose', { uuid });
    if (!finding) throw notFound(`No instance has the uuid ${uuid}.`);
    return finding;
  }
}
