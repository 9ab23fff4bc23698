import type { NatsConnection } from 'nats';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectionOptions, connectToNats } from './connection';
import type {
  AgentRun,
  DemandEntry,
  LogLine,
  MarketEntry,
  TelemetryEntry,
  ThreadEntry,
} from './feeds';
import { JETSTREAM_TIMEOUT_MS, type Access } from './jetstream/access';
import { Journal } from './jetstream/journal';
import { hasRoomFor } from './jetstream/room';
import { createStreams, type Loss, type StreamName } from './jetstream/streams';
import type { LeaseEntry } from './lease';
import { EventLog } from './log/event-log';
import { Snapshots } from './log/snapshots';
import { Restoration } from './log/restoration';
import { Requester } from './requester';
import { Commands } from './requests/commands';
import { RequestTransport } from './requests/nest-transport';
import { Queries } from './requests/queries';

export interface BusOptions {
  /** One URL, or several with commas. */
  url: string;
  /** The service or command that connects. */
  name: string;
  /** Hears of trouble that is being retried. */
  warn?: (message: string) => void;
}

/** One connection to NATS, and everything that services say to each other over it. */
export class Bus {
  readonly name: string;
  readonly log: EventLog;
  readonly snapshots: Snapshots;
  readonly restoration: Restoration;
  readonly commands: Commands;
  readonly queries: Queries;

  readonly thread: Journal<ThreadEntry>;
  readonly demand: Journal<DemandEntry>;
  readonly telemetry: Journal<TelemetryEntry>;
  readonly logs: Journal<LogLine[]>;
  readonly runs: Journal<AgentRun>;
  readonly market: Journal<MarketEntry>;
  /** The last value on each subject, kept for ever. Its writer knows its shape. */
  readonly checkpoints: Journal<unknown>;
  readonly leases: Journal<LeaseEntry>;

  private constructor(
    private readonly options: BusOptions,
    private readonly access: Access,
  ) {
    this.name = options.name;
    this.log = new EventLog(access);
    this.snapshots = new Snapshots(access);
    this.restoration = new Restoration(access);
    this.commands = new Commands(access.requester, access.warn);
    this.queries = new Queries(access.requester);
    this.thread = new Journal(access, 'THREAD');
    this.demand = new Journal(access, 'DEMAND');
    this.telemetry = new Journal(access, 'TELEMETRY');
    this.logs = new Journal(access, 'LOGS');
    this.runs = new Journal(access, 'RUNS');
    this.market = new Journal(access, 'MARKET');
    this.checkpoints = new Journal(access, 'CHECKPOINTS');
    this.leases = new Journal(access, 'LEASES');
  }

  static async connect(options: BusOptions): Promise<Bus> {
    const { url, name, warn = () => undefined } = options;
    const connection = await connectToNats(url, name);
    const manager = await connection.jetstreamManager({
      checkAPI: false,
      timeout: JETSTREAM_TIMEOUT_MS,
    });
    const inboxPrefix = `_INBOX.${name}`;
    const requester = new Requester(connection, inboxPrefix);
    return new Bus(options, { connection, requester, manager, warn, inboxPrefix });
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
  proveRecording(): Promise<void> {
    return this.commands.probe();
  }

  /** Three copies of each stream on a cluster, and one on a single server. */
  get defaultReplicas(): number {
    return this.server?.cluster ? 3 : 1;
  }

  createStreams(replicas = this.defaultReplicas, loss?: Loss): Promise<StreamName[]> {
    return createStreams(this.access.manager, replicas, loss);
  }

  hasRoomFor(bytes: number): Promise<boolean> {
    return hasRoomFor(this.access.manager, bytes);
  }

  requestTransport(): RequestTransport {
    const options = connectionOptions(this.options.url, this.name);
    // NATS has answered before, so a failure of this second connection is an outage to wait out.
    return new RequestTransport({ ...options, queue: this.name, waitOnFirstConnect: true });
  }

  async close(): Promise<void> {
    await this.access.connection.close();
  }
}
