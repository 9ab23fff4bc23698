import { GATEWAY_HEADER } from '@drover/api';
import { isLoopbackUrl, type Config } from '@drover/config';
import { failureOfCall, send } from '@drover/outgoing';
import { messageOf } from '@drover/bus';
import { SECOND } from '@drover/fleet';
import { report, type Ports } from './ports';
import { Repeater, monitorInterval, type Task } from './task';

/** Often enough for several checks to fall within a worker's silence. */
const CHECKS_PER_TIMEOUT = 8;

/** Calls Drover as a worker would, so that the controller can tell a dead worker from a dead proxy. */
export class UrlCheckTask implements Task {
  private readonly repeater: Repeater;
  private isInDoubt = false;

  constructor(
    private readonly ports: Ports,
    private readonly url: string,
  ) {
    this.repeater = new Repeater('Checking DROVER_PUBLIC_URL', ports, () => {
      const timeout = ports.replica.fleet.settings.heartbeat_timeout_s * SECOND;
      return Math.min(
        monitorInterval(ports),
        timeout / CHECKS_PER_TIMEOUT,
        this.isInDoubt ? SECOND : Infinity,
      );
    });
  }

  async runDue(): Promise<void> {
    const { ports, url } = this;
    await this.repeater.ifDue(async () => {
      const outcome = await ports.gatewayAt(url).then(
        (gateway) => ({ gateway }),
        (error: unknown) => ({ failure: messageOf(error) }),
      );
      const check = { url: new URL(url).origin, ...outcome };
      this.isInDoubt = (await report(ports, 'market.url_check', check)).reply.again;
    });
  }
}

const TIMEOUT_MS = 10_000;
const OTHER_NAMES_FOR_ONESELF = /^(0\.0\.0\.0|\[::\]|.+\.localhost)$/;

/** Why a rented machine could not reach this Drover, whatever the network does, or null. */
export function publicUrlProblem({ DROVER_PUBLIC_URL: url, VAST_URL }: Config): string | null {
  if (url === undefined) return 'DROVER_PUBLIC_URL is not set';
  const isOwnHost = isLoopbackUrl(url) || OTHER_NAMES_FOR_ONESELF.test(new URL(url).hostname);
  return isOwnHost && !isLoopbackUrl(VAST_URL) ? 'DROVER_PUBLIC_URL is loopback' : null;
}

export async function gatewayAt(url: string): Promise<string> {
  // Workers follow no redirect.
  const options = { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
  const response = await send(`${url}/healthz`, options).catch((error: unknown) => {
    throw new Error(failureOfCall(error).problem);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`answers with status ${response.status}`);
  const id = response.headers.get(GATEWAY_HEADER);
  if (!id) throw new Error('does not lead to a gateway that reaches its controller');
  return id.slice(0, 64);
}
