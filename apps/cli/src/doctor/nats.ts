import { Bus } from '@drover/bus';
import type { Config } from '@drover/config';
import { execFileSync } from 'node:child_process';
import { findProgram } from '../local/find-program';
import { failed, ok, warning, type Verdict } from './verdict';

const UPGRADE = 'Install nats-server 2.10.27 or later.';

export async function checkNats({ DROVER_NATS_URL: url }: Config): Promise<Verdict> {
  if (url === undefined) return checkOwnServer();
  const bus = await Bus.connect({ url, name: 'cli' });
  const { version = 'unknown', jetstream = false } = bus.server ?? {};
  await bus.close();
  return jetstream
    ? judgeVersion(version, 'answers at DROVER_NATS_URL, with JetStream')
    : failed(`nats-server ${version} answers, but has no JetStream.`, 'Start it with --jetstream.');
}

function checkOwnServer(): Verdict {
  const binary = findProgram('nats-server');
  if (!binary) {
    return failed('nats-server is not installed.', 'Run `npm run setup`, or set DROVER_NATS_URL.');
  }
  const said = execFileSync(binary, ['--version'], { encoding: 'utf8' });
  return judgeVersion(
    /\d+\.\d+\.\d+/.exec(said)?.[0] ?? 'unknown',
    'is installed, and Drover starts it itself',
  );
}

export function judgeVersion(version: string, state: string): Verdict {
  const isBefore = (other: string) => version.localeCompare(other, 'en', { numeric: true }) < 0;
  const found = `nats-server ${version} ${state}.`;
  if (isBefore('2.9.0')) return failed(`${found} It is too old.`, UPGRADE);
  if (isBefore('2.10.0')) {
    return warning(`${found} It cannot sync each write, so a power cut can lose events.`, UPGRADE);
  }
  if (!isBefore('2.10.20') && isBefore('2.10.23')) {
    return failed(`${found} That release can lose a whole stream.`, UPGRADE);
  }
  return ok(found);
}
