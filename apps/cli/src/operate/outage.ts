import { ApiError } from '@drover/api';
import { remark } from '../terminal/output';

/** Drover, a proxy before it or a service behind it is away, so asking again may help. */
export const isOutage = (error: unknown): boolean =>
  error instanceof ApiError && [0, 502, 503, 504].includes(error.status);

/** Tells of each change, for a command that carries on through an outage. */
export function outageReporter(): (connected: boolean) => void {
  let wasConnected = true;
  return (connected) => {
    if (connected === wasConnected) return;
    wasConnected = connected;
    remark(
      connected ? 'drover: Connected again.' : 'drover: The connection is lost. Trying again…',
    );
  };
}
