import type { Overview } from '@drover/api';
import { Bus, FleetReplica, nullIfUnavailable } from '@drover/bus';
import { Mode, SECOND } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Counter, Gauge } from 'prom-client';
import { EventFeed } from '../events/events.controller';
import { Observations } from '../sources/observations';
import { Tables } from '../sources/tables';
import { notifierSeq } from '../thread.controller';
import { overviewOf } from './overview.controller';

/** Null is unknown, and gives no sample. */
type Figure = number | null;

interface Metric<Source> {
  help: string;
  label?: string;
  /** With a label, a figure for each of its values. */
  read: (source: Source) => Figure | Record<string, Figure>;
}

const FLEET_METRICS: Record<string, Metric<Overview>> = {
  instances: {
    help: 'Instances that have not ended and are not outbid. Killed ones may still be billing',
    label: 'state',
    read: (o) => o.states,
  },
  bids: { help: 'Live instances that are bids', label: 'state', read: (o) => o.bids },
  capacity_proofs_per_hour: { help: 'Of running workers', read: (o) => o.capacity_proofs_hr },
  projected_proofs_per_hour: { help: 'With booting workers', read: (o) => o.projected_proofs_hr },
  target_proofs_per_hour: { help: 'The setting', read: (o) => o.target_proofs_hr },
  spend_dollars_per_hour: { help: 'All that may be billing', read: (o) => o.budget.total_dph },
  budget_dollars_per_hour: { help: 'The setting max_dph', read: (o) => o.budget.max_dph },
  spent_today_dollars: { help: 'Since midnight UTC', read: (o) => o.budget.spent_today_usd },
  spent_month_dollars: { help: 'In this UTC month', read: (o) => o.budget.spent_month_usd },
  monthly_budget_dollars: {
    help: 'The setting max_monthly_usd',
    read: (o) => o.budget.max_monthly_usd,
  },
  daily_budget_dollars: { help: 'The setting max_daily_usd', read: (o) => o.budget.max_daily_usd },
  credit_dollars: { help: 'Left in the vast.ai account', read: (o) => o.budget.credit_usd },
  dollars_per_proof: { help: 'In the last 24 hours', read: (o) => o.usd_per_proof },
  demand_proofs: {
    help: 'In the queue',
    label: 'state',
    read: ({ demand: { pending, running } }) => ({ pending, running }),
  },
  demand_oldest_wait_seconds: { help: 'Of waiting proofs', read: (o) => o.demand.oldest_wait_s },
  open_alerts: { help: 'Not yet acknowledged', read: (o) => o.open_alerts },
  pending_actions: { help: 'Awaiting approval', read: (o) => o.pending_actions },
  frozen: { help: '1 while the fleet is frozen', read: (o) => Number(o.frozen !== null) },
  mode: {
    help: "1 for the agent's mode",
    label: 'mode',
    read: (o) => Object.fromEntries(Mode.options.map((mode) => [mode, Number(mode === o.mode)])),
  },
  source_age_seconds: {
    help: 'Since each source of data was last heard from',
    label: 'source',
    read: (o) =>
      bySource(o, ({ at }) => (at ? (Date.parse(o.at) - Date.parse(at)) / SECOND : null)),
  },
  source_stale: {
    help: '1 if a source of data is overdue',
    label: 'source',
    read: (o) => bySource(o, ({ stale }) => Number(stale)),
  },
};

const bySource = ({ sources }: Overview, figure: (source: Overview['sources'][number]) => Figure) =>
  Object.fromEntries(sources.map((source) => [source.name, figure(source)]));

/** The fleet's figures, read at each scrape. They wait for nobody: the lag says how old they are. */
@Injectable()
export class FleetMetrics implements OnModuleInit {
  constructor(
    private readonly runtime: Runtime,
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
    private readonly tables: Tables,
    private readonly observations: Observations,
    private readonly feed: EventFeed,
  ) {}

  onModuleInit(): void {
    const model = this.tables.unsynced;
    this.gauges(FLEET_METRICS, async () =>
      overviewOf(
        this.observations,
        this.replica.fleet,
        model,
        (await model.waitFor(0, { waitMs: 0 })).seq,
      ),
    );
    this.gauges(
      {
        consumer_lag_events: {
          help: 'Events that a consumer has yet to deal with',
          label: 'consumer',
          read: (lag) => lag,
        },
      },
      () => this.lag(),
    );
    this.gauges({ event_subscribers: { help: 'Open streams', read: (count) => count } }, () =>
      Promise.resolve(this.feed.subscribers),
    );
    this.countRuns();
  }

  private async lag() {
    const [projected, notified] = await Promise.all([
      this.tables.unsynced.checkpoint().catch(nullIfUnavailable),
      notifierSeq(this.bus),
    ]);
    const head = await this.bus.log.head();
    const behind = (seq = 0) => Math.max(0, head - seq);
    return { projector: behind(projected?.seq), notifier: behind(notified) };
  }

  /** A scrape collects all gauges at once, so these share one reading of their source. */
  private gauges<Source>(metrics: Record<string, Metric<Source>>, load: () => Promise<Source>) {
    let reading: Promise<Source | null> | null = null;
    for (const [name, { help, label, read }] of Object.entries(metrics)) {
      new Gauge({
        name: `drover_${name}`,
        help,
        labelNames: label ? [label] : [],
        registers: [this.runtime.metrics],
        async collect() {
          const source = await (reading ??= load()
            .catch(nullIfUnavailable)
            .finally(() => (reading = null)));
          this.reset();
          this.remove({});
          const found = source === null ? null : read(source);
          if (typeof found === 'number') {
            this.set(found);
          } else if (found) {
            for (const [value, figure] of Object.entries(found)) {
              if (figure !== null) this.labels(value).set(figure);
            }
          }
        },
      });
    }
  }

  private countRuns(): void {
    const { runs } = this.bus;
    new Counter({
      name: 'drover_recorded_agent_runs_total',
      help: "The agent's runs since the fleet began",
      registers: [this.runtime.metrics],
      async collect() {
        const total = await runs.head().catch(nullIfUnavailable);
        if (total === null) return;
        this.reset();
        this.inc(total);
      },
    });
  }
}
