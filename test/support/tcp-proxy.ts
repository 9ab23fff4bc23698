import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';

/** Hands connections to loopback ports in turn, whether they answer or not. */
export async function startTcpProxy(ports: number[]) {
  const clients = new Set<Socket>();
  let turn = 0;
  let isCut = false;
  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    clients.add(client);
    const backend = connect(ports[turn++ % ports.length], '127.0.0.1');
    pipeline(client, backend, client, () => clients.delete(client));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function cut() {
    isCut = true;
    for (const client of clients) client.destroy();
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Drops every connection, and each new one until `restore`. */
    cut,
    restore: () => (isCut = false),
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}
