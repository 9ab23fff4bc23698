import { pause } from '@drover/bus';
import { randomUUID } from 'node:crypto';
import * as http from 'node:http';
import * as https from 'node:https';

/** Like `fetch`, for a fraction of the processor time, which the load shares with its target. */
export function client(url, token?, { keepAlive = true } = {}) {
  const { Agent, request } = url.startsWith('https:') ? https : http;
  const agent = new Agent({ keepAlive });
  const always = {
    'content-type': 'application/json',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return (path, body?, headers = {}) =>
    new Promise<Buffer>((resolve, reject) => {
      const options = { agent, method: body ? 'POST' : 'GET', headers: { ...always, ...headers } };
      const sending = request(url + path, options, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const reply = Buffer.concat(chunks);
          if (response.statusCode < 300) resolve(reply);
          else reject(new Error(`${path} answered ${response.statusCode}: ${String(reply)}`));
        });
      });
      sending.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
}

/** A new worker's four calls, as Drover and vast-manager both take them. Gives its uuid. */
export async function lifecycle(call) {
  const { uuid } = JSON.parse(await call('/register', { label: `bench-${randomUUID()}` }));
  await call('/param-done', { uuid });
  await call('/bench-done', { uuid, rate: 60 });
  await call('/running', { uuid });
  return uuid;
}

/** Does the work `count` times, each client beginning anew as soon as it is answered. */
export async function inClients(clients, count, work) {
  const results = [];
  let begun = 0;
  const oneClient = async () => {
    while (begun++ < count) results.push(await work());
  };
  await Promise.all(Array.from({ length: clients }, oneClient));
  return results;
}

/** Begins each turn on time, whether or not the last has ended, so that no stall is hidden. */
export async function atRate(perSecond, count, turn) {
  const began = performance.now();
  const turns = [];
  for (let n = 0; n < count; n++) {
    const early = began + (n * 1000) / perSecond - performance.now();
    if (early > 0) await pause(early);
    turns.push(turn(n));
    turns[n].catch(() => undefined);
  }
  return Promise.all(turns);
}
