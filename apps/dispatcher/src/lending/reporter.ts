import { Bus, SUBJECTS } from '@drover/bus';
import {
  alertsFor,
  cleaned,
  excuse,
  loanReport,
  openResults,
  sweep,
  type Effect,
  type Report,
} from '@drover/dispatch';
import { SECOND, serviceAlertKey, type Reachability } from '@drover/fleet';
import { repeat, Runtime, type Loop } from '@drover/runtime';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Dispatcher } from './dispatcher';

const AT_ONCE = { waitMs: 0 };

/** Lets time pass for the queue, and tells the controller what the log should hold. */
@Injectable()
export class Reporter implements OnModuleInit, OnModuleDestroy {
  private unsent: Report[] = [];
  private saved = '[]';
  private loop: Loop | undefined;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly bus: Bus,
    private readonly runtime: Runtime,
  ) {}

  async onModuleInit(): Promise<void> {
    this.dispatcher.effects.subscribe((effect) => {
      if (effect.type === 'report') this.unsent.push(effect.report);
      if (effect.type === 'ask_why_returned') void this.askWhy(effect);
    });
    // The replica before this one may have ended in mid-period.
    const left = ((await this.bus.checkpoints.last(SUBJECTS.unreported))?.value ?? []) as Report[];
    this.saved = JSON.stringify(left);
    this.unsent.unshift(...left);
    const { log } = this.runtime;
    this.loop = repeat({ what: 'Reporting the loans', log, everyMs: () => SECOND }, () =>
      this.turn(),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
    if (this.runtime.isActive()) await this.save().catch(() => undefined);
  }

  private async turn(): Promise<void> {
    const { dispatcher } = this;
    if (!dispatcher.attached || !this.runtime.isActive()) return;
    let reachability: Reachability | null = null;
    try {
      const report = loanReport(dispatcher.queue, dispatcher.context);
      const outcome = await this.bus.commands.send('dispatcher.loans', report, AT_ONCE);
      if (outcome.ok) reachability = outcome.reply;
    } finally {
      dispatcher.apply((queue, context) => sweep(queue, reachability, context));
      await this.save();
    }
    for (let report; (report = this.unsent[0]); this.unsent.shift()) {
      await this.bus.commands.send(report.name, report.command, AT_ONCE);
    }
    await this.alert();
  }

  /** For a successor, and for the operators' views, which add it to what the log holds. */
  private async save(): Promise<void> {
    const unreported = [...this.unsent, ...openResults(this.dispatcher.queue)];
    const text = JSON.stringify(unreported);
    if (text === this.saved) return;
    await this.bus.checkpoints.append(SUBJECTS.unreported, unreported);
    this.saved = text;
  }

  private async alert(): Promise<void> {
    const { queue, context } = this.dispatcher;
    for (const [name, message] of Object.entries(alertsFor(queue, context))) {
      const key = `dispatcher:${name}`;
      if ((context.fleet.alerts.get(serviceAlertKey(key))?.message ?? null) === message) continue;
      await (message === null
        ? this.bus.commands.send('service.clear_alert', { key }, AT_ONCE)
        : this.bus.commands.send('service.alert', { key, severity: 'warning', message }, AT_ONCE));
    }
  }

  /** A history that cannot be read gives no other cause. */
  private async askWhy({ job, request_id, attempt }: Effect & { type: 'ask_why_returned' }) {
    const answer = await this.bus.queries
      .ask('demand.retry_cause', { request_id })
      .catch(() => null);
    const cause = answer?.cause;
    if (cause) this.dispatcher.apply((queue) => excuse(queue, job, attempt, cleaned(cause)));
  }
}
