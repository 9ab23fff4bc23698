import { MINUTE } from '@drover/fleet';
import { call } from '../http';
import type { Contract } from '../market/contract';
import type { ProofQueue } from '../queue/proof-queue';
import type { SimulatedTime } from '../simulated-time';
import { DroverLink, Forgotten } from './drover-link';
import { heartbeatOf } from './heartbeat';
import { benchLine, bootLine, PARAMETER_FILES, type Log } from './log-lines';
import { Prover } from './prover';

export interface Surroundings {
  marketUrl: string;
  queue: ProofQueue;
  time: SimulatedTime;
}

const HEARTBEAT_GAP = 2 * MINUTE;
const PARAMS_GB = 144;

/** Long enough for Drover's own destroy to come first when all is well. */
const SELF_DESTROY_DELAY = 15 * MINUTE;

/** What runs in one rented container, until the signal says that the container is gone. */
export class Worker {
  private readonly drover: DroverLink;
  private hasParams = false;
  private prover: Prover | null = null;

  constructor(
    private readonly contract: Contract,
    private readonly world: Surroundings,
    private readonly signal: AbortSignal,
  ) {
    const { DROVER_WORKER_URL = '', DROVER_TOKEN = '' } = contract.order.env;
    this.drover = new DroverLink(
      DROVER_WORKER_URL.replace(/\/+$/, ''),
      DROVER_TOKEN,
      world.time,
      signal,
    );
  }

  /** Never rejects: what goes wrong is printed to the container's log. */
  async run(): Promise<void> {
    try {
      this.log('setup', bootLine(this.contract.machine));
      if ((await this.serveUntilDone()) === 'stopped') await this.destroySelf();
    } catch (error) {
      if (!this.signal.aborted) this.contract.print(`worker failed: ${String(error)}`);
    } finally {
      this.prover?.halt();
    }
  }

  private readonly log: Log = (source, line) => {
    this.contract.print(line);
    this.drover.log(source, line);
  };

  private async serveUntilDone(): Promise<'rejected' | 'stopped'> {
    for (;;) {
      try {
        if (!(await this.boot())) return 'rejected';
        await this.prove();
        this.prover?.halt();
        return 'stopped';
      } catch (error) {
        if (!(error instanceof Forgotten)) throw error;
        this.log('setup', 'Drover does not know this worker; registering again');
        await this.sleep(HEARTBEAT_GAP);
      }
    }
  }

  /** A second time round, the parameters and the benchmark's result are already there. */
  private async boot(): Promise<boolean> {
    const { id, machine, order } = this.contract;
    await this.drover.register(`C.${id}`, Number(order.env.MIN_RATE ?? 0));
    if (!this.hasParams) await this.fetchParams();
    await this.drover.report('/param-done');
    if (!this.prover) await this.sleep(machine.bench_ms);
    this.log('benchmark', benchLine(machine.proofs_hr));
    await this.drover.pushLogs();
    if (!(await this.drover.passesBenchmark(machine.proofs_hr))) return false;
    await this.drover.report('/running');
    return true;
  }

  private async fetchParams(): Promise<void> {
    for (const file of PARAMETER_FILES) {
      this.log('setup', `fetching ${file}`);
      await this.drover.pushLogs();
      await this.sleep(this.contract.machine.params_ms / PARAMETER_FILES.length);
      this.contract.traffic_gb += PARAMS_GB / PARAMETER_FILES.length;
    }
    this.hasParams = true;
  }

  private async prove(): Promise<void> {
    const { queue, time } = this.world;
    const prover = (this.prover ??= new Prover(this.contract.machine, queue, this.log, time.now()));
    for (;;) {
      prover.advance(time.now());
      await this.drover.pushLogs();
      const directive = await this.drover.heartbeat(
        heartbeatOf(prover, this.contract.order.disk_gb, time.speedup),
      );
      if (directive === 'stop') return;
      if (directive && prover.cordoned !== (directive === 'drain')) {
        prover.cordoned = !prover.cordoned;
        this.log('setup', prover.cordoned ? 'cordoned: taking no more work' : 'uncordoned');
      }
      await this.sleep(HEARTBEAT_GAP);
    }
  }

  private async destroySelf(): Promise<void> {
    const { id, container_key: token } = this.contract;
    const url = `${this.world.marketUrl}/api/v0/instances/${id}/`;
    this.contract.print('told to stop; destroying this instance');
    do await this.sleep(SELF_DESTROY_DELAY);
    while ((await call(url, { method: 'DELETE', token }, this.signal))?.status !== 200);
  }

  private sleep(span: number): Promise<void> {
    return this.world.time.sleep(span, this.signal);
  }
}
