import { SetupError } from '@drover/config';

/** Throws `SetupError` for a release of nats-server that can lose what it has acknowledged. */
export function requireSafeServer(version: string): void {
  const isBefore = (other: string) => version.localeCompare(other, 'en', { numeric: true }) < 0;
  const refuse = (fault: string) =>
    new SetupError(`nats-server ${version} ${fault}. Install nats-server 2.10.27 or later.`);
  if (isBefore('2.10.0')) throw refuse('cannot sync each write, so a power cut can lose events');
  if (!isBefore('2.10.20') && isBefore('2.10.23')) throw refuse('can lose a whole stream');
}
