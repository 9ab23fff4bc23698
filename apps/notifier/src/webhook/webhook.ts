import type { Runtime } from '@drover/runtime';
import { call, type Failure } from '../http';
import type { Installation } from '../installation';
import { payloadOf, shortPayloadOf, type Notice } from './payload';

/** These say that the message may be at fault. Sent again, it would block all that follow it. */
const REFUSALS = new Set([400, 413, 422]);

export class Webhook {
  constructor(
    private readonly address: string,
    private readonly installation: Installation,
    private readonly runtime: Runtime,
  ) {}

  /** If the short form is refused as well, the fault is the receiver's, like any other failure. */
  async send(notices: Notice[]): Promise<'delivered' | 'shortened' | Failure> {
    const origin = { name: this.installation.name, url: this.runtime.config.DROVER_URL };
    const failure = await call(this.address, { json: payloadOf(notices, origin) });
    if (!failure) return 'delivered';
    if (!REFUSALS.has(failure.status ?? 0)) return failure;
    return (await call(this.address, { json: shortPayloadOf(notices, origin) })) ?? 'shortened';
  }
}
