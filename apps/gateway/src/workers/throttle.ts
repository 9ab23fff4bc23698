import type { Outcome } from '@drover/bus';
import type { Caller } from '@drover/fleet';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { accepted } from '../http/failure';
import { LIMITS } from '../limits';
import { Allowance, MOST_REMEMBERED } from './allowance';
import { Lanes } from './lanes';

export interface Visitor {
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
  private readonly requests = new Allowance(LIMITS.worker.requests, 'requests from this worker');
  private readonly logBytes = new Allowance(
    LIMITS.worker.logBytes,
    'bytes of logs from this worker',
  );
  private readonly heartbeatBytes = new Allowance(
    LIMITS.worker.heartbeatBytes,
    'bytes of heartbeats from this worker',
  );
  private readonly allLogBytes = new Allowance(
    LIMITS.address.logBytes,
    'bytes of logs from this address',
  );
  private readonly lanes = new Lanes(LIMITS.address);
  /** Who the controller has let speak for which instance. */
  private readonly vouched = new LRUCache<string, true>({ max: MOST_REMEMBERED });

  atTheDoor(caller: Caller): void {
    if (caller.auth === 'instance') this.requests.take(keyOf(caller, caller.uuid));
  }

  async register<Reply extends { uuid: string }>(from: Visitor, label: string, send: Send<Reply>) {
    this.count(from, `label:${label}`);
    const reply = await this.relay(from, send);
    this.vouched.set(keyOf(from.caller, reply.uuid), true);
    return reply;
  }

  /** A command about an instance. Its refusal is thrown. */
  async step<Reply>(from: Visitor, uuid: string, send: Send<Reply>): Promise<Reply> {
    const key = keyOf(from.caller, uuid);
    this.count(from, uuid);
    const reply = await this.relay(from, send, this.vouched.get(key));
    this.vouched.set(key, true);
    return reply;
  }

  /** For a call that needs no command. The controller is asked once who the caller is. */
  async vouch(from: Visitor, uuid: string, identify: Send<unknown>): Promise<void> {
    if (this.vouched.get(keyOf(from.caller, uuid))) this.count(from, uuid);
    else await this.step(from, uuid, identify);
  }

  /** Packs logs if there is room for more, and charges for what they will take to store. */
  meterLogs<Packed extends { bytes: number }>(from: Visitor, uuid: string, pack: () => Packed) {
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
  meterHeartbeat({ caller }: Visitor, uuid: string, pack: () => string): string | null {
    const key = keyOf(caller, uuid);
    if (this.heartbeatBytes.waitS(key) > 0) return null;
    const json = pack();
    const bytes = Buffer.byteLength(json);
    this.heartbeatBytes.spend(key, bytes);
    // A number such as 1e20 is longer as stored than as sent.
    return bytes > LIMITS.jsonBytes ? null : json;
  }

  /** A request that names an instance or a label. One with an instance's token is counted already. */
  count({ caller }: Visitor, name: string): void {
    if (caller.auth !== 'instance') this.requests.take(keyOf(caller, name));
  }

  /** Made-up names and registrations queue apart from the workers that are known to be real. */
  private async relay<Reply>({ caller, address }: Visitor, send: Send<Reply>, isVouched = false) {
    const lane = `${isVouched ? 'known' : 'new'} ${address}`;
    return accepted(await (caller.auth === 'instance' ? send() : this.lanes.run(lane, send)));
  }
}

/** The caller is part of it, so that nobody can use up the allowance of a worker with a token. */
const keyOf = (caller: Caller, name: string): string =>
  `${caller.auth === 'instance' ? `instance:${caller.uuid}` : caller.auth} ${name}`;
