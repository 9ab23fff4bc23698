import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

/** Hands connections to the ports in turn, whether they answer or not. */
export async function startIngress(ports) {
  const sockets = new Set();
  let turn = 0;
  const server = createServer((client) => {
    sockets.add(client);
    const backend = connect(ports[turn++ % ports.length], '127.0.0.1');
    pipeline(client, backend, client, () => sockets.delete(client));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
