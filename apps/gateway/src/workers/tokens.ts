import { FleetReplica } from '@drover/bus';
import { instanceOfToken, tokenHash } from '@drover/config';
import { knowsToken, type Caller, type Fleet } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { matches, tokenIn, unauthorized } from '../http/bearer';

const WANTED = "the instance's token, the join token or the own token";

export const noToken = () => unauthorized('', WANTED);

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
    if (token === '') return { auth: 'none' };
    if (matches(token, config.DROVER_JOIN_TOKEN)) return { auth: 'join' };
    if (matches(token, config.DROVER_OWN_TOKEN)) return { auth: 'own' };
    const uuid = instanceOfToken(token);
    if (uuid && (await this.isInTheLog((fleet) => knowsToken(fleet, uuid, tokenHash(token))))) {
      return { auth: 'instance', uuid };
    }
    throw unauthorized(token, WANTED);
  }

  /** Such as an imported worker. Until it has ended, its uuid serves as its secret. */
  hasNone(uuid: string): Promise<boolean> {
    return this.isInTheLog(({ instances }) => instances.get(uuid)?.auth === 'none');
  }

  private async isInTheLog(holds: (fleet: Fleet) => boolean): Promise<boolean> {
    if (holds(this.replica.fleet)) return true;
    // The replica may be behind. A flood of wrong tokens shares one question to NATS at a time.
    await (this.catchingUp ??= this.replica.waitFor().finally(() => (this.catchingUp = undefined)));
    return holds(this.replica.fleet);
  }
}
