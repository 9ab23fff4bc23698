import assert from 'node:assert';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { heading, millisecondsOf, optionsOf, percentile, report, rounded } from './support/figures';
import { client, inClients, lifecycle } from './support/load';
import { benchmark, threadReaches, withNewDrover } from './support/harness';

const { instances } = optionsOf({ instances: 1000 });
const CALLS = 21;

const timesOf = (call) => inClients(1, CALLS, () => millisecondsOf(call));

/** A server that has the reply in memory, and only writes it out as JSON. */
async function ceiling(reply) {
  const server = createServer((_, response) => response.end(JSON.stringify(reply)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const call = client(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const times = await timesOf(() => call('/'));
  server.close();
  return percentile(times, 0.5);
}

async function drover({ worker, operator }) {
  await inClients(32, instances, async () => {
    const uuid = await lifecycle(worker);
    await worker('/api/log-push', 'The prover is up.\n', { 'x-instance-uuid': uuid });
  });
  await threadReaches(operator, instances);

  const times = await timesOf(() => operator('/api/dashboard'));
  const reply = JSON.parse(await operator('/api/dashboard'));
  assert.equal(reply.summary.running, instances);
  const [took, bare] = [percentile(times, 0.5), await ceiling(reply)];
  report(`at ${rounded(instances)} instances, over the ceiling`, took / bare, '×', {
    atMost: 1.5,
    note: `median ${rounded(took)} ms, first ${rounded(times[0])}; ceiling ${rounded(bare)}: the same JSON from memory`,
  });
}

benchmark(async () => {
  heading(`GET /api/dashboard, ${CALLS} times`);
  await withNewDrover(drover);
});
