import { once } from 'node:events';
import { createServer } from 'node:net';
import { Bus } from '.';

/** Greets as that release does, and answers pings. */
async function connectTo(version) {
  const server = createServer((socket) => {
    socket.write(`INFO ${JSON.stringify({ version, headers: true, max_payload: 1024 })}\r\n`);
    socket.on('data', (text) => text.includes('PING') && socket.write('PONG\r\n'));
    socket.on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await (await Bus.connect({ url: `127.0.0.1:${server.address().port}`, name: 'test' })).close();
  } finally {
    // This waits for the client to hang up.
    await once(server.close(), 'close');
  }
}

it.each(['2.8.4', '2.9.25', '2.10.20', '2.10.22'])('refuses nats-server %s', async (version) => {
  await expect(connectTo(version)).rejects.toThrow(/Install nats-server 2\.10\.27 or later/);
});

it.each(['2.10.3', '2.10.23', '2.12.1'])('accepts nats-server %s', async (version) => {
  await expect(connectTo(version)).resolves.toBeUndefined();
});
