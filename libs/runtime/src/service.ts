import type { Bus, ReplicaAddress } from '@drover/bus';
import type { Config } from '@drover/config';
import type { Registry } from 'prom-client';
import type { Log } from './log';
import type { Loop } from './repeat';

export const SERVICE_NAMES = [
  'controller',
  'projector',
  'notifier',
  'provisioner',
  'dispatcher',
  'demand',
  'agent',
  'gateway',
] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

/** What every service is given. It is a class so that Nest can inject it, like the `Bus`. */
export class Runtime {
  constructor(
    readonly config: Config,
    readonly bus: Bus,
    readonly log: Log,
    /** Emptied whenever the service stops being the active one. */
    readonly metrics: Registry,
    /** False from the moment that a standby could have taken over. */
    readonly isActive: () => boolean,
    /** Why it could not renew its lease, which is a write to NATS's disk. */
    readonly leaseError: () => string | null = () => null,
  ) {}
}

export interface Application {
  close(): Promise<void>;
}

/** Ports that a standby keeps open too. */
export interface Listening extends Application {
  /** Goes into the lease. */
  peer?: ReplicaAddress;
}

export interface Service<
  App extends Application = Application,
  Ports extends Listening | undefined = Listening | undefined,
> {
  name: ServiceName;
  /** Whether all replicas work at once. Otherwise one does, and the others stand by. */
  scalesOut?: boolean;
  /** Runs once, on standbys too. A `SetupError` from here stops start-up with one line. */
  prepare?(runtime: Runtime): Promise<void> | void;
  /** Likewise. What it opens stays open until the replica ends. */
  listen?(runtime: Runtime): Promise<Ports>;
  /** Goes on until the replica ends, whether it is active or not. */
  background?(runtime: Runtime): Loop;
  /** Runs each time that this replica becomes the active one. */
  start(runtime: Runtime, ports: Ports): Promise<App>;
}
