import { SetupError } from '@drover/config';

export interface CurioHost {
  /** `host:port`, safe to show. */
  name: string;
  url: string;
}

const POSTGRES_URL = /^(postgres(?:ql)?:\/\/(?:[^/?]*@)?)([^/?]+)(.*)$/;
const HOST = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/** One URL for each host in `postgres://user@a,b:5433/db`, since pg takes only one at a time. */
export function hostsIn(url: string): CurioHost[] {
  const [, start = '', list = '', end = ''] = POSTGRES_URL.exec(url.trim()) ?? [];
  const hosts = list.split(',').map(parseHost);
  // Curio's own settings give one port for all of its hosts.
  const sharedPort = hosts.findLast(({ port }) => port)?.port ?? '5432';
  return hosts.map(({ host, port = sharedPort }) => ({
    name: `${host}:${port}`,
    url: `${start}${host}:${port}${end}`,
  }));
}

function parseHost(text: string): { host: string; port?: string } {
  const [, host, port] = HOST.exec(text.trim()) ?? [];
  if (!host || Number(port) > 65535) {
    throw new SetupError(
      'DROVER_CURIO_URL must look like postgres://USER:PASSWORD@HOST1,HOST2:5433/yugabyte, ' +
        'with any special character in the password percent-encoded.',
    );
  }
  return { host, port };
}
