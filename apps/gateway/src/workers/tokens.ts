import { FleetReplica } from '@drover/bus';
import { instanceOfToken, tokenHash } from '@drover/config';
import { knowsToken, type Caller } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { matches, tokenIn, unauthorized } from '../http/bearer';

/** Tells which worker is calling from an Authorization header. */
@Injectable()
export class WorkerTokens {
  private catchingUp: Promise<unknown> | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly replica: FleetReplica,
  ) {}

  async callerOf(header: string | undefined): Promise<Caller> {
    const { config } = this.runtime;
    const token = tokenIn(header);
    if (token === '' && config.DROVER_LEGACY_WORKERS) return { auth: 'none' };
    if (matches(token, config.DROVER_JOIN_TOKEN)) return { auth: 'join' };
    if (matches(token, config.DROVER_OWN_TOKEN)) return { auth: 'own' };
    const uuid = instanceOfToken(token);
    if (uuid && (await this.isInTheLog(uuid, tokenHash(token)))) return { auth: 'instance', uuid };
    throw unauthorized(token, "the instance's token, the join token or the own token");
  }

  private async isInTheLog(uuid: string, sha256: string): Promise<boolean> {
    if (knowsToken(this.replica.fleet, uuid, sha256)) return true;
    // The replica may be behind. A flood of wrong tokens shares one question to NATS at a time.
    await (this.catchingUp ??= this.replica.reach().finally(() => (this.catchingUp = undefined)));
    return knowsToken(this.replica.fleet, uuid, sha256);
  }
}
