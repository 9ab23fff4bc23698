import { pause } from '@drover/bus';
import { inBackground } from '@drover/runtime';

const HEARTBEAT_EVERY_MS = 400;

/** A worker that does as the test says, with its own token, and never destroys its instance. */
export class ScriptedWorker {
  readonly uuid: string;
  /** What its next heartbeats say. */
  readonly vitals = { prover_up: true, busy: true };
  private beating;

  constructor(
    readonly rental,
    private readonly send,
  ) {
    [this.uuid] = rental.order.env.DROVER_TOKEN.split('.');
  }

  post(path: string, body = {}) {
    return this.send(path, { uuid: this.uuid, ...body });
  }

  async register(): Promise<void> {
    await this.report('/register', { label: `C.${this.rental.id}` });
  }

  async boot(): Promise<this> {
    await this.register();
    await this.report('/bench-done', { rate: this.rental.machine.proofs_hr });
    await this.report('/running');
    await this.report('/heartbeat', this.vitals);
    this.beating = inBackground(async (signal) => {
      while (!signal.aborted) {
        await this.post('/heartbeat', this.vitals);
        await pause(HEARTBEAT_EVERY_MS, signal);
      }
    });
    return this;
  }

  async fallSilent(): Promise<void> {
    await this.beating?.stop();
  }

  private async report(path: string, body = {}): Promise<void> {
    const reply = await this.post(path, body);
    if (reply.status !== 200) throw new Error(`${path}: ${JSON.stringify(reply.body)}`);
  }
}
