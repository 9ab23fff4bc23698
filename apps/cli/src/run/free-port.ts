import type { Address } from '@drover/config';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** That port if it is free, else any that is. Zero means any. */
export async function freePort({ host, port }: Address): Promise<number> {
  const server = createServer().listen(port, host);
  try {
    await once(server, 'listening');
  } catch (error) {
    if (port === 0) throw error;
    return freePort({ host, port: 0 });
  }
  const found = (server.address() as AddressInfo).port;
  await once(server.close(), 'close');
  return found;
}
