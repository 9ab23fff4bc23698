import { FleetReplica, nullIfUnavailable } from '@drover/bus';
import { isRestored, SECOND, type Fleet } from '@drover/fleet';
import type { Runtime } from '@drover/runtime';
import { hostname } from 'node:os';

/** Which Drover this is, and whether it may be a drill. It remembers both through an outage. */
export class Installation {
  private replica: Promise<FleetReplica> | null = null;
  private known: Fleet | null = null;
  private hasHeardWorker = false;

  constructor(private readonly runtime: Runtime) {}

  get name(): string {
    const id = this.known?.id ?? this.runtime.config.DROVER_FLEET_ID ?? '(id unknown)';
    return `fleet ${id} on ${hostname()}`;
  }

  /** As of the last `refresh` that worked. One that has never read its log is taken to be real. */
  get mayBeDrill(): boolean {
    return this.known !== null && isRestored(this.known) && !this.hasHeardWorker;
  }

  /** The fleet as the log has it now. Throws `Unavailable`. */
  async refresh(): Promise<Fleet> {
    const { bus } = this.runtime;
    this.replica ??= FleetReplica.open(bus).catch((error: unknown) => {
      this.replica = null;
      throw error;
    });
    const fleet = await (await this.replica).waitFor();
    if (fleet.id !== null) this.known = fleet;
    if (this.mayBeDrill) {
      const watch = await bus.queries
        .ask('controller.watch', {}, { timeoutMs: 2 * SECOND })
        .catch(nullIfUnavailable);
      this.hasHeardWorker ||= Object.keys(watch?.worker_health ?? {}).length > 0;
    }
    return fleet;
  }

  async close(): Promise<void> {
    await (await this.replica?.catch(() => null))?.close();
  }
}
