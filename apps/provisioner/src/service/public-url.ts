import { GATEWAY_HEADER } from '@drover/api';
import { isLoopbackUrl, type Config } from '@drover/config';
import { failureOfCall, send } from '@drover/outgoing';

const PATIENCE_MS = 10_000;
const OTHER_NAMES_FOR_ONESELF = /^(0\.0\.0\.0|\[::\]|.+\.localhost)$/;

/** Why a rented machine could not reach this Drover, whatever the network does, or null. */
export function publicUrlProblem({ DROVER_PUBLIC_URL: url, VAST_URL }: Config): string | null {
  if (url === undefined) return 'DROVER_PUBLIC_URL is not set';
  const isOwnHost = isLoopbackUrl(url) || OTHER_NAMES_FOR_ONESELF.test(new URL(url).hostname);
  return isOwnHost && !isLoopbackUrl(VAST_URL) ? 'DROVER_PUBLIC_URL is loopback' : null;
}

export async function gatewayAt(url: string): Promise<string> {
  // Workers follow no redirect.
  const options = { redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MS) } as const;
  const response = await send(`${url}/healthz`, options).catch((error: unknown) => {
    throw new Error(failureOfCall(error).problem);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`answers with status ${response.status}`);
  const id = response.headers.get(GATEWAY_HEADER);
  if (!id) throw new Error('does not lead to a gateway that reaches its controller');
  return id.slice(0, 64);
}
