import type { NatsConnection } from 'nats';
import { setTimeout as sleep } from 'node:timers/promises';
import { breaksOf, connectToNats } from './connection';
import type {
  AgentRun,
  DemandEntry,
  LogLine,
  MarketEntry,
  TelemetryEntry,
  ThreadEntry,
} from './entries';
import { JETSTREAM_TIMEOUT_MS, type Access } from './jetstream/access';
import { Stream } from './jetstream/stream';
import { hasSpaceFor } from './jetstream/space';
import { createStreams, STREAM_NAMES, type Loss, type StreamName } from './jetstream/setup';
import type { LeaseEntry } from './lease';
import { EventLog } from './log/event-log';
import { Snapshots } from './log/snapshots';
import { RestoreWriter } from './backup/restore-writer';
import { Requester } from './requests/requester';
import { Commands } from './requests/commands';
import { RequestTransport } from './requests/nest-transport';
import { Queries } from './requests/queries';

interface BusOptions {
  /** One URL, or several with commas. */
  url: string;
  /** The service or command that connects. */
  name: string;
  /** Is told of a failure that is being retried. */
  warn?: (message: string) => void;
}

/** One connection to NATS, and everything that services say to each other over it. */
export class Bus {
  readonly log: EventLog;
  readonly snapshots: Snapshots;
  readonly restoreWriter: RestoreWriter;
  readonly commands: Commands;
  readonly queries: Queries;

  readonly thread: Stream<ThreadEntry>;
  readonly demand: Stream<DemandEntry>;
  readonly telemetry: Stream<TelemetryEntry>;
  readonly logs: Stream<LogLine[]>;
  readonly runs: Stream<AgentRun>;
  readonly market: Stream<MarketEntry>;
  /** The last value on each subject, kept for ever. Its writer knows its shape. */
  readonly checkpoints: Stream<unknown>;
  readonly leases: Stream<LeaseEntry>;

  private constructor(
    readonly name: string,
    private readonly access: Access,
    /** The bus that opened the connection, if this one has only borrowed it. */
    readonly lender?: Bus,
  ) {
    this.log = new EventLog(access);
    this.snapshots = new Snapshots(access);
    this.restoreWriter = new RestoreWriter(access);
    this.commands = new Commands(access.requester, access.warn);
    this.queries = new Queries(access.requester);
    this.thread = new Stream(access, 'THREAD');
    this.demand = new Stream(access, 'DEMAND');
    this.telemetry = new Stream(access, 'TELEMETRY');
    this.logs = new Stream(access, 'LOGS');
    this.runs = new Stream(access, 'RUNS');
    this.market = new Stream(access, 'MARKET');
    this.checkpoints = new Stream(access, 'CHECKPOINTS');
    this.leases = new Stream(access, 'LEASES');
  }

  static async connect(options: BusOptions): Promise<Bus> {
    const { url, name, warn = () => undefined } = options;
    const connection = await connectToNats(url, name);
    const manager = await connection.jetstreamManager({
      checkAPI: false,
      timeout: JETSTREAM_TIMEOUT_MS,
    });
    const inboxPrefix = `_INBOX.${name}`;
    const requester = new Requester(connection, inboxPrefix, warn);
    const breaks = breaksOf(connection);
    return new Bus(name, { connection, requester, manager, warn, inboxPrefix, breaks });
  }

  /** The same connection, for another service in this process. What they send goes out together. */
  lend(name: string, warn: Access['warn']): Bus {
    return new Bus(name, { ...this.access, warn }, this);
  }

  get breaks(): Access['breaks'] {
    return this.access.breaks;
  }

  get server(): NatsConnection['info'] {
    return this.access.connection.info;
  }

  /** Whether a server answers now. One that has frozen keeps its connections open. */
  isReachable(): Promise<boolean> {
    const answered = this.access.connection.rtt().then(
      () => true,
      () => false,
    );
    return Promise.race([answered, sleep(JETSTREAM_TIMEOUT_MS, false, { ref: false })]);
  }

  /**
   * Resolves if the active controller could record a command now. Otherwise it throws `Unavailable`
   * with the cause, within four seconds. It writes nothing.
   */
  probeController(): Promise<void> {
    return this.commands.probe();
  }

  /** Three copies of each stream on a cluster, and one on a single server. */
  get defaultReplicas(): number {
    return this.server?.cluster ? 3 : 1;
  }

  async hasAllStreams(): Promise<boolean> {
    const names = await this.access.manager.streams.names().next();
    return STREAM_NAMES.every((name) => names.includes(name));
  }

  createStreams(replicas = this.defaultReplicas, loss?: Loss): Promise<StreamName[]> {
    return createStreams(this.access.manager, replicas, loss);
  }

  /** The last lines under a subject, of those that are wanted. */
  async logTail(
    filter: string,
    count: number,
    isWanted: (line: LogLine) => boolean = () => true,
  ): Promise<LogLine[]> {
    let lines: LogLine[] = [];
    for await (const batch of this.logs.scan({ filter })) {
      const more = batch.flatMap(({ value }) => value);
      lines = lines.concat(more.filter(isWanted)).slice(-count);
    }
    return lines;
  }

  hasSpaceFor(bytes: number): Promise<boolean> {
    return hasSpaceFor(this.access.manager, bytes);
  }

  requestTransport(): RequestTransport {
    return new RequestTransport(this.access.requester, this.name);
  }

  async close(): Promise<void> {
    if (!this.lender) await this.access.connection.close();
  }
}
