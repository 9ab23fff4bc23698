import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { newApiToken, tokenHash } from '@drover/config';
import { rfc3339 } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../http/endpoint';
import { Who, type Identity } from './auth';
import { Commands } from './commands';

@Controller()
export class TokensController {
  constructor(
    private readonly replica: FleetReplica,
    private readonly commands: Commands,
  ) {}

  @Endpoint('tokens')
  async tokens() {
    const tokens = [...(await this.replica.waitFor()).api_tokens.values()]
      .sort((a, b) => a.created_at - b.created_at)
      .map((token) => ({ ...token, created_at: rfc3339(token.created_at) }));
    return { tokens };
  }

  @Endpoint('createToken')
  async create(wanted: RequestOf<'createToken'>, @Who() who: Identity) {
    const token = newApiToken();
    await this.commands.send('operator.create_token', { ...wanted, sha256: tokenHash(token) }, who);
    return { ...OK, ...wanted, token };
  }

  @Endpoint('revokeToken')
  revoke(token: RequestOf<'revokeToken'>, @Who() who: Identity) {
    return this.commands.run('operator.revoke_token', token, who);
  }
}
