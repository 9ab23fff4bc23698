import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Records calls and answers them as Drover would. Tests steer it by setting its fields. */
export async function startStandIn() {
  const minRates = new Map();
  const drover = {
    url: '',
    calls: [],
    directive: 'run',
    /** A status with which to answer everything. */
    failWith: null,
    to: (path) => drover.calls.filter((call) => call.path === path),
    heartbeats: () => drover.to('/heartbeat').map(({ body }) => body),
    forgetAll: () => minRates.clear(),
    close: () => server.close().closeAllConnections(),
  };

  function answer(path, body) {
    if (path === '/register') {
      minRates.set(`uuid-${body.label}`, body.min_rate);
      return { uuid: `uuid-${body.label}` };
    }
    if (body.uuid && !minRates.has(body.uuid)) return null;
    return {
      ok: true,
      passed: !(body.rate < minRates.get(body.uuid)),
      directive: drover.directive,
    };
  }

  const server = createServer(async (request, response) => {
    const { url: path, headers } = request;
    const sent = await text(request).catch(() => '{}');
    const body = path === '/api/log-push' ? sent : JSON.parse(sent);
    const reply = drover.failWith ? null : answer(path, body);
    const status = drover.failWith ?? (reply ? 200 : 404);
    drover.calls.push({ path, headers, body, status });
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify(reply ?? { error: 'no' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  drover.url = `http://127.0.0.1:${server.address().port}`;
  return drover;
}
