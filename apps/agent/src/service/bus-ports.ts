import {
  messageOf,
  SUBJECTS,
  type AgentRun,
  type Bus,
  type FleetReplica,
  type OfferList,
} from '@drover/bus';
import {
  isInstanceEvent,
  rfc3339,
  SECOND,
  shiftTimes,
  type CommandInput,
  type Demand,
  type FleetEvent,
  type Instant,
} from '@drover/fleet';
import type { Situation } from '@drover/planner';
import type { AgentCommand, FleetAccess, Progress, Store, Traces } from '../ports';

/** Readings closer together than a span's share add nothing to the planner's memory. */
const MOST_READINGS = 1000;
const MOST_LOG_LINES = 2000;
const CONTAINER_LOG_TIMEOUT = 8 * SECOND;

/** The fleet over NATS. */
export class BusAccess implements FleetAccess {
  constructor(
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
    /** The token on whose behalf it acts, if it is not the agent's own doing. */
    private readonly by?: string,
  ) {}

  async observe(): Promise<Situation> {
    const [observed, latest] = await Promise.all([
      this.bus.queries.ask('controller.watch', {}, { timeoutMs: 5 * SECOND }),
      this.bus.demand.last(SUBJECTS.demand('*')),
    ]);
    const fleet = await this.replica.waitFor();
    // By the controller's time, which jumps together with the fleet's times, and not before them.
    const inStep = shiftTimes(observed, fleet.stepped_ms - observed.stepped_ms);
    const now = observed.now + fleet.stepped_ms - observed.stepped_ms;
    return { now, fleet, observed: inStep, demand: latest?.value ?? null };
  }

  offers(filter?: string): Promise<OfferList> {
    return this.bus.queries
      .ask('provisioner.offers', { filter })
      .catch((error: unknown) => ({ status: 'unavailable', reason: messageOf(error) }));
  }

  async demandSince(since: Instant): Promise<Demand[]> {
    const gap = (Date.now() - since) / MOST_READINGS;
    const readings: Demand[] = [];
    let next = 0;
    for await (const entries of this.bus.demand.scan({ since: Math.max(1, since) })) {
      for (const { value } of entries) {
        if (Date.parse(value.observed_at) < next) continue;
        readings.push(value);
        next = Date.parse(value.observed_at) + gap;
      }
    }
    return readings;
  }

  async traces(uuid: string): Promise<Traces> {
    const { bus } = this;
    const stored: FleetEvent[] = await bus.log.read({ uuid });
    const events = stored.filter(isInstanceEvent);
    const [vast_id] = events.flatMap(
      ({ data }) => ('rental' in data && data.rental?.vast_id) || [],
    );
    const [heartbeats, logs, listing, container_log] = await Promise.all([
      bus.telemetry.read({ filter: SUBJECTS.telemetry(uuid) }),
      bus.logTail(SUBJECTS.instanceLogs(uuid), MOST_LOG_LINES),
      bus.market.last(SUBJECTS.listing),
      vast_id === undefined ? null : this.containerLog(vast_id),
    ]);
    const rental = listing?.value.rentals.find((one) => one.vast_id === vast_id) ?? null;
    return {
      events,
      heartbeats: heartbeats.map(({ value }) => value),
      logs,
      rental,
      container_log,
    };
  }

  send<N extends AgentCommand>(name: N, command: CommandInput<N>) {
    return this.bus.commands.send(name, command, { by: this.by });
  }

  /** The rental may be gone already. The diagnosis then does without. */
  private containerLog(vast_id: number): Promise<string | null> {
    return this.bus.queries
      .ask('provisioner.container_log', { vast_id }, { timeoutMs: CONTAINER_LOG_TIMEOUT })
      .then(
        ({ text }) => text,
        () => null,
      );
  }
}

const PROGRESS = SUBJECTS.checkpoint('agent', 'progress');
const OWN_THREAD = SUBJECTS.thread('agent');

/** The agent's records in JetStream. */
export class BusStore implements Store {
  constructor(private readonly bus: Bus) {}

  async progress(): Promise<Progress | null> {
    const saved = (await this.bus.checkpoints.last(PROGRESS))?.value as Progress | undefined;
    if (!saved) return null;
    // A thread that was deleted, or has lost its tail, counts from a lower number again.
    return { ...saved, read_seq: Math.min(saved.read_seq, await this.bus.thread.head()) };
  }

  async saveProgress(progress: Progress): Promise<void> {
    await this.bus.checkpoints.append(PROGRESS, progress);
  }

  async run(id: string): Promise<AgentRun | null> {
    return (await this.bus.runs.last(SUBJECTS.run(id)))?.value ?? null;
  }

  async saveRun(run: AgentRun): Promise<void> {
    await this.bus.runs.append(SUBJECTS.run(run.id), run);
  }

  async say(run_id: string, text: string): Promise<void> {
    const last = await this.bus.thread.last(OWN_THREAD);
    if (last?.value.run_id === run_id) return;
    const time = rfc3339(Date.now());
    await this.bus.thread.append(OWN_THREAD, { time, role: 'agent', text, run_id });
  }
}
