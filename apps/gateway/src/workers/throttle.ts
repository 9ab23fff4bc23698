import { Unavailable, type Outcome } from '@drover/bus';
import { SECOND, type Caller } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { Semaphore } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { accepted, tooMany } from '../http/errors';
import { LIMITS, type Rate } from '../limits';

/** Ten times the largest fleet that is planned for. One that is forgotten starts afresh. */
const MOST_REMEMBERED = 20_000;

/** A token bucket for each key. One large expense may leave it in debt. */
export class RateLimit {
  /** When each bucket will be full again. */
  private readonly fullAt = new LRUCache<string, number>({ max: MOST_REMEMBERED });

  constructor(
    private readonly rate: Rate,
    /** What there would be too much of: "requests from this worker". */
    private readonly what: string,
  ) {}

  /** How long it will be until something is left. Zero or less if something is now. */
  waitS(key: string): number {
    return this.refillMs(key) / SECOND - (this.rate.burst - 1) / this.rate.perSecond;
  }

  /** Throws 429 if nothing is left. */
  check(key: string): void {
    const { burst, perSecond } = this.rate;
    const waitS = this.waitS(key);
    if (waitS <= 0) return;
    const limit = `${burst} at once, then ${perSecond} a second`;
    throw tooMany(`Too many ${this.what}. The limit is ${limit}.`, waitS);
  }

  spend(key: string, amount = 1): void {
    this.fullAt.set(
      key,
      performance.now() + this.refillMs(key) + (amount / this.rate.perSecond) * SECOND,
    );
  }

  take(key: string): void {
    this.check(key);
    this.spend(key);
  }

  private refillMs(key: string): number {
    return Math.max(0, (this.fullAt.get(key) ?? 0) - performance.now());
  }
}

/** By then the worker is about to give up, and will try again. */
const LONGEST_WAIT_MS = 5000;

/**
 * The controller takes commands one at a time. A queue lets only so many reach the
 * controller at once, so that a flood waits here and not in front of everybody else.
 */
export class CommandQueues {
  private readonly queues = new Map<string, { places: Semaphore; inside: number }>();

  constructor(private readonly limits: { commandsAtOnce: number; commandsWaiting: number }) {}

  async run<T>(key: string, send: () => Promise<T>): Promise<T> {
    const { commandsAtOnce, commandsWaiting } = this.limits;
    const queue = this.queues.get(key) ?? { places: new Semaphore(commandsAtOnce), inside: 0 };
    if (queue.inside >= commandsAtOnce + commandsWaiting) {
      throw tooMany(`Too many requests from this address: ${commandsWaiting} are waiting.`, 1);
    }
    this.queues.set(key, queue);
    queue.inside++;
    const giveUpAt = performance.now() + LONGEST_WAIT_MS;
    try {
      return await queue.places.runExclusive(() => {
        if (performance.now() > giveUpAt) throw new Unavailable('The controller is overloaded.');
        return send();
      });
    } finally {
      if (--queue.inside === 0) this.queues.delete(key);
    }
  }
}

export interface Sender {
  caller: Caller;
  address: string;
  /** False once it has hung up. */
  isWaiting(): boolean;
}

type Send<Reply> = () => Promise<Outcome<Reply>>;

/**
 * Keeps one worker from slowing the others. A worker with its own token is counted by that token.
 * Those that share one are counted by the instance that they name, and by their address for what
 * a made-up name would otherwise get round.
 */
@Injectable()
export class Throttle {
  private readonly requests = new RateLimit(LIMITS.worker.requests, 'requests from this worker');
  private readonly logBytes = new RateLimit(
    LIMITS.worker.logBytes,
    'bytes of logs from this worker',
  );
  private readonly heartbeatBytes = new RateLimit(
    LIMITS.worker.heartbeatBytes,
    'bytes of heartbeats from this worker',
  );
  private readonly allLogBytes = new RateLimit(
    LIMITS.address.logBytes,
    'bytes of logs from this address',
  );
  private readonly queues = new CommandQueues(LIMITS.address);
  /** Which callers the controller has accepted for which instance. */
  private readonly identified = new LRUCache<string, true>({ max: MOST_REMEMBERED });

  countOwnToken(caller: Caller): void {
    if (caller.auth === 'instance') this.requests.take(keyOf(caller, caller.uuid));
  }

  async register<Reply extends { uuid: string }>(from: Sender, label: string, send: Send<Reply>) {
    this.count(from, `label:${label}`);
    const reply = await this.relay(from, send);
    this.identified.set(keyOf(from.caller, reply.uuid), true);
    return reply;
  }

  /** A command about an instance. Its refusal is thrown. */
  async step<Reply>(from: Sender, uuid: string, send: Send<Reply>): Promise<Reply> {
    const key = keyOf(from.caller, uuid);
    this.count(from, uuid);
    const reply = await this.relay(from, send, this.identified.get(key));
    this.identified.set(key, true);
    return reply;
  }

  /** For a call that needs no command. The controller is asked once who the caller is. */
  async identify(from: Sender, uuid: string, send: Send<unknown>): Promise<void> {
    if (this.identified.get(keyOf(from.caller, uuid))) this.count(from, uuid);
    else await this.step(from, uuid, send);
  }

  /** Packs logs if there is room for more, and charges for what they will take to store. */
  meterLogs<Packed extends { bytes: number }>(from: Sender, uuid: string, pack: () => Packed) {
    const key = keyOf(from.caller, uuid);
    const isShared = from.caller.auth !== 'instance';
    this.logBytes.check(key);
    if (isShared) this.allLogBytes.check(from.address);
    const packed = pack();
    this.logBytes.spend(key, packed.bytes);
    if (isShared) this.allLogBytes.spend(from.address, packed.bytes);
    return packed;
  }

  /** A heartbeat as JSON, or null if there is no room to store it whole. It is never refused. */
  meterHeartbeat({ caller }: Sender, uuid: string, pack: () => string): string | null {
    const key = keyOf(caller, uuid);
    if (this.heartbeatBytes.waitS(key) > 0) return null;
    const json = pack();
    const bytes = Buffer.byteLength(json);
    this.heartbeatBytes.spend(key, bytes);
    // A number such as 1e20 is longer as stored than as sent.
    return bytes > LIMITS.jsonBytes ? null : json;
  }

  /** A request that names an instance or a label. One with an instance's token is counted already. */
  count({ caller }: Sender, name: string): void {
    if (caller.auth !== 'instance') this.requests.take(keyOf(caller, name));
  }

  /** Made-up names and registrations queue apart from the workers that are known to be real. */
  private async relay<Reply>({ caller, address }: Sender, send: Send<Reply>, isIdentified = false) {
    const queue = `${isIdentified ? 'known' : 'new'} ${address}`;
    return accepted(await (caller.auth === 'instance' ? send() : this.queues.run(queue, send)));
  }
}

/** The caller is part of it, so that nobody can use up the limit of a worker with a token. */
const keyOf = (caller: Caller, name: string): string =>
  `${caller.auth === 'instance' ? `instance:${caller.uuid}` : caller.auth} ${name}`;
