import type { Outcome } from '@drover/bus';
import type { CommandInput, CommandName, Fleet, Instant, Listing, Reply } from '@drover/fleet';
import type { Marketplace } from '@drover/marketplace';

/** Everything that the tasks know of the world. They have no timers and no sockets of their own. */
export interface Ports {
  marketplace: Marketplace;
  replica: {
    /** May be behind the log. */
    readonly fleet: Fleet;
    /** The fleet once it includes that event, or by default all that the log holds now. */
    waitFor(seq?: number): Promise<Fleet>;
  };
  /** Throws if the controller has not answered, although it may have acted. */
  send: <N extends CommandName>(name: N, command: CommandInput<N>) => Promise<Outcome<Reply<N>>>;
  publish: (listing: Listing) => Promise<unknown>;
  /** The id of the gateway that answers at that address. Throws, saying why, if none does. */
  gatewayAt: (url: string) => Promise<string>;
  now: () => Instant;
  /** For durations. */
  monotonic: () => number;
  /** Has every task run again after that time, at the latest. */
  wakeIn: (ms: number) => void;
  newId: () => string;
  newToken: (uuid: string) => string;
  /** False from the moment that a standby could have taken over. */
  isActive: () => boolean;
  warn: (message: string) => void;
}

/** Sends news that the controller has no reason to refuse. */
export async function report<N extends CommandName>(
  { send }: Pick<Ports, 'send'>,
  name: N,
  command: CommandInput<N>,
): Promise<{ reply: Reply<N>; seq: number }> {
  const outcome = await send(name, command);
  if (!outcome.ok) throw new Error(`The controller refused ${name}: ${outcome.refusal.message}`);
  return outcome;
}
