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
const PROBE_MS = { wait: 1000, each: 2500 };

const ATTEMPT_MS = 4000;
const WAIT_MS = 3000;
const RETRY_PAUSE_MS = 100;

/** These wait for the marketplace's price, or store many events. */
const SLOW_ATTEMPT_MS = 45_000;
const SLOW = new Set<CommandName>([
  'operator.launch',
  'operator.approve',
  'operator.kill_all',
  'operator.import',
  'agent.launch',
  'agent.launch_successor',
  'market.listing',
]);

/** Sends commands to the controller. Any of them can be repeated, so a lost one is. */
export class Commands {
  constructor(
    private readonly requester: Requester,
    private readonly warn: (message: string) => void,
  ) {}

  /** Throws `Unavailable` if no controller has answered after `waitMs`. `by` names the token that asks. */
  async send<N extends CommandName>(
    name: N,
    command: CommandInput<N>,
    { waitMs = WAIT_MS, by }: { waitMs?: number; by?: string } = {},
  ): Promise<Outcome<Reply<N>>> {
    const each = SLOW.has(name) ? SLOW_ATTEMPT_MS : ATTEMPT_MS;
    return (await this.ask(name, by ? { ...command, by } : command, {
      wait: waitMs,
      each,
    })) as Outcome<Reply<N>>;
  }

  async probe(): Promise<void> {
    await this.ask(PROBE, {}, PROBE_MS);
  }

  /** For a sender that does not need the answer. A failure is logged. */
  sendInBackground<N extends CommandName>(name: N, command: CommandInput<N>): void {
    this.send(name, command, { waitMs: 30_000 }).catch((error: unknown) => {
      if (!this.requester.isClosed) this.warn(`${name} was not delivered: ${messageOf(error)}`);
    });
  }

  private async ask(name: string, data: unknown, ms: { wait: number; each: number }) {
    const giveUpAt = performance.now() + ms.wait;
    const message = { service: 'controller', pattern: commandSubject(name), data };
    for (;;) {
      try {
        return await askHandler(this.requester, message, ms.each);
      } catch (error) {
        const isFinal = !(error instanceof Unavailable) || this.requester.isClosed;
        if (isFinal || performance.now() >= giveUpAt) throw error;
        await pause(RETRY_PAUSE_MS);
      }
    }
  }
}
