import type { CommandInput, CommandName, Refusal, Reply } from '@drover/fleet';
import { messageOf, Unavailable } from '../errors';
import { pause } from '../pause';
import type { Requester } from './requester';
import { askHandler } from './nest-transport';

/** `seq` is the end of the log once the command's events, if it had any, were stored. */
export type Outcome<R> = { seq: number } & (
  { ok: true; reply: R } | { ok: false; refusal: Refusal }
);

export const commandSubject = (name: string): string => `cmd.${name}`;

/** Asked like a command, on the subjects that every service may use. It is none of the fleet's. */
export const PROBE = 'service.probe';
/** Long enough for a controller to hand over, and short enough for a readiness probe. */
const PROBE_MS = { patience: 1000, each: 2500 };

const TRY_MS = 4000;
const PATIENCE_MS = 3000;
const RETRY_PAUSE_MS = 100;

/** These wait for the marketplace's price, or store many events. */
const SLOW_TRY_MS = 45_000;
const SLOW = new Set<CommandName>([
  'operator.launch',
  'operator.approve',
  'operator.kill_all',
  'operator.import',
  'agent.launch',
  'market.listing',
]);

/** Sends commands to the controller. Any of them can be repeated, so a lost one is. */
export class Commands {
  constructor(
    private readonly requester: Requester,
    private readonly warn: (message: string) => void,
  ) {}

  /** Throws `Unavailable` if no controller has answered after `waitMs`. */
  async send<N extends CommandName>(
    name: N,
    command: CommandInput<N>,
    { waitMs = PATIENCE_MS } = {},
  ): Promise<Outcome<Reply<N>>> {
    const each = SLOW.has(name) ? SLOW_TRY_MS : TRY_MS;
    return (await this.ask(name, command, { patience: waitMs, each })) as Outcome<Reply<N>>;
  }

  async probe(): Promise<void> {
    await this.ask(PROBE, {}, PROBE_MS);
  }

  /** For news whose sender has better things to do than wait. A failure is logged. */
  sendInBackground<N extends CommandName>(name: N, command: CommandInput<N>): void {
    this.send(name, command, { waitMs: 30_000 }).catch((error: unknown) => {
      if (!this.requester.isClosed) this.warn(`${name} was not delivered: ${messageOf(error)}`);
    });
  }

  private async ask(name: string, data: unknown, ms: { patience: number; each: number }) {
    const giveUpAt = performance.now() + ms.patience;
    const message = { service: 'controller', pattern: commandSubject(name), data };
    for (;;) {
      try {
        return await askHandler(this.requester, message, ms.each);
      } catch (error) {
        const hopeless = !(error instanceof Unavailable) || this.requester.isClosed;
        if (hopeless || performance.now() >= giveUpAt) throw error;
        await pause(RETRY_PAUSE_MS);
      }
    }
  }
}
